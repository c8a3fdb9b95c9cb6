"""What `doctor` does: it asks the backend for its diagnosis, and then checks Label Studio's side."""

from collections.abc import Iterator

import httpx

from ...model.errors import PyramidError, first_line
from ..labelstudio.checks import check_project, connected_projects
from ..labelstudio.client import LabelStudio, check_address
from ..settings import Settings
from .calls import call_backend, lacks_token


def examine(
    settings: Settings, backend_url: str, url: str | None, token: str | None, project: int | None
) -> Iterator[str]:
    backend_url = check_address(backend_url, "the backend's address")
    yield from _check_backend(settings, backend_url)
    if not (url and token):
        yield "Label Studio was not checked: set LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY, or pass --url and --token"
        return
    try:
        with LabelStudio(url, token) as studio:
            numbers = [project] if project else connected_projects(studio)
            if not numbers:
                yield "no project has a model: run `pyramid-ner connect --project N`, or `doctor` with --project N"
            for number in numbers:
                for finding in check_project(studio, number, backend_url, settings.credentials):
                    yield type(finding)(f"Project {number}: {finding}")
    except PyramidError as error:
        yield str(error)


def _check_backend(settings: Settings, backend_url: str) -> Iterator[str]:
    try:
        answer = call_backend(settings, backend_url, "POST", "/api/diagnosis")
        if answer.status_code == 401:
            yield "the backend refused this call: set BASIC_AUTH_USER and BASIC_AUTH_PASS as they are for `serve`"
            return
        yield from answer.raise_for_status().json()["findings"]
        if lacks_token(settings, backend_url):
            yield (
                "the backend cannot fetch earlier annotations or order tasks, and never uses the token that Label "
                "Studio sends: start `serve` with LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY"
            )
    except (httpx.HTTPError, ValueError, KeyError, TypeError) as error:
        cause = first_line(error)
        yield f"the backend does not answer at {backend_url} ({cause}): start `serve`, or pass --backend-url"
        yield from _why_it_would_not_start(settings)


def _why_it_would_not_start(settings: Settings) -> Iterator[str]:
    from ..store import DATABASE_FILE, open_database, storage_trouble

    try:
        settings.project_preset(None)
        if settings.database_url or (settings.data_dir / DATABASE_FILE).exists():
            yield from storage_trouble(settings, open_database(settings, create=False))
    except PyramidError as error:
        yield f"`serve` cannot start with these settings, as {error}: mend that first"
