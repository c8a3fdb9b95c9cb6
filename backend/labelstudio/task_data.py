"""Reading a task's data as the editor does."""

import base64
import re
from typing import Any

from ...model.errors import PyramidError

is_stored_file = re.compile(
    r"(s3|gs|azure-blob)://\S+|(https?://[^/\s]+)?/(data/upload|data/local-files|storage-data)[/?]\S+"
).fullmatch
"""Whether a field is only the address of a file that Label Studio holds, or reads from a storage."""


class UnreadableTaskError(PyramidError):
    """A task's data is not what the labeling config expects."""


def look_up(data: Any, field: str) -> Any:
    """The value of a field such as `text`, `mail.body` or `turns[0].text`, or None if there is none."""
    if isinstance(data, dict) and field in data:
        return data[field]
    for key in re.findall(r"[^.\[\]]+", field) or [field]:
        if isinstance(data, list) and re.fullmatch("[0-9]{1,9}", key):
            data = data[int(key)] if int(key) < len(data) else None
        else:
            data = data.get(key) if isinstance(data, dict) else None
    return data


def decode(content: str, encoding: str) -> str:
    """Under `base64` the editor shows each byte as one character. Only `base64unicode` is UTF-8."""
    if encoding not in ("base64", "base64unicode"):
        return content
    letters = "".join(content.split())
    try:
        octets = base64.b64decode(letters + "=" * (-len(letters) % 4), validate=True)
        return octets.decode("latin-1" if encoding == "base64" else "utf-8")
    except ValueError:
        raise UnreadableTaskError(f"the text is not in the encoding {encoding}") from None
