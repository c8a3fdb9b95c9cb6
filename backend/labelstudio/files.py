"""The texts of `valueType="url"`: files that Label Studio holds, or reads from a storage."""

import base64
import re
from typing import Any
from urllib.parse import unquote

from ..limits import TEXT_CHARACTERS
from .client import LabelStudio, LabelStudioError
from .object_tag import Config, tags_in_task
from .task_data import UnreadableTaskError

# Only routes that serve files. Any other would let a task read Label Studio's API with our token.
_FILE_ROUTE = re.compile(
    r"/data/upload/[0-9]+/[^/?#\\]+|/data/local-files/?\?d=[^#]+|/storage-data/uploaded/\?filepath=[^#]+"
    r"|/(tasks|projects)/[0-9]+/resolve/\?fileuri=[^#]+"
)
_PRESIGN = re.compile(r"^(/(?:tasks|projects)/[0-9]+)/presign/")  # always redirects, where `resolve` sends the file
_IN_STORAGE = re.compile(r"(s3|gs|azure-blob)://.+")
looks_like_path = re.compile(r"((s3|gs|azure-blob)://|/data/).+|(\w+://|/)\S+|\S+\.txt").fullmatch


class UnreadableFileError(LabelStudioError):
    """Trying again will not help until someone changes something."""


def urls_in(config: Config, data: Any) -> set[str]:
    """The addresses of a task's files."""
    try:
        return {url for tag in tags_in_task(config, data) if tag.is_url and (url := tag.read(data))}
    except UnreadableTaskError:
        return set()


def fetch_text(studio: LabelStudio, project_id: int, url: str) -> str:
    """The file's text as the editor shows it: UTF-8 without a byte-order mark, with its line ends as they are."""
    if _IN_STORAGE.fullmatch(url):
        uri = base64.urlsafe_b64encode(url.encode(errors="replace")).decode()
        route = f"/projects/{project_id}/resolve/?fileuri={uri}"
    else:
        route = _PRESIGN.sub(r"\1/resolve/", studio.route_of(url))
    path = route.partition("?")[0]
    if not (_FILE_ROUTE.fullmatch(route) and route.isprintable()) or re.search(r"/\.\.?(/|$)|\\", unquote(path)):
        raise UnreadableFileError("the file is not in Label Studio: upload it, or add its storage to the project")
    try:
        return studio.download(route, 4 * TEXT_CHARACTERS).decode("utf-8-sig", errors="replace")
    except LabelStudioError as error:
        if error.status and 300 <= error.status < 400:
            cure = "turn off the storage's pre-signed URLs"
            raise UnreadableFileError(f"Label Studio points to another address for the file: {cure}") from None
        if error.status in (400, 403, 404, 413, 500):  # it answers 500 for an upload that does not exist
            raise UnreadableFileError(str(error)) from None
        raise
