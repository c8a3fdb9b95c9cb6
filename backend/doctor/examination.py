"""What `doctor` does: it asks the backend for its diagnosis, and then checks Label Studio's side."""

import socket
from collections.abc import Iterator

import httpx

from ...model.errors import PyramidError, first_line
from ..labelstudio.checks import check_project, connected_projects
from ..labelstudio.client import LabelStudio, check_address
from ..settings import Settings

_LOADING_SECONDS = 600  # the backend may have to download its encoder to try it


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
                    yield f"Project {number}: {finding}"
    except PyramidError as error:
        yield str(error)


def _check_backend(settings: Settings, backend_url: str) -> Iterator[str]:
    """The address by which Label Studio knows the backend may mean nothing here, so this machine is tried too."""
    causes = []
    for address in dict.fromkeys((backend_url, f"http://127.0.0.1:{settings.port}")):
        try:
            timeout = httpx.Timeout(_LOADING_SECONDS, connect=5)
            answer = httpx.get(f"{address}/api/diagnosis", auth=settings.credentials, timeout=timeout, trust_env=False)
            if answer.status_code == 401:
                yield "the backend refused us: set BASIC_AUTH_USER and BASIC_AUTH_PASS to the values that `serve` has"
                return
            report = answer.raise_for_status().json()
            yield from report["findings"]
            if not report["label_studio"]:
                yield (
                    "the backend cannot fetch earlier annotations or order tasks, and never uses the token that Label "
                    "Studio sends: start `serve` with LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY"
                )
            return
        except (httpx.HTTPError, ValueError, KeyError, TypeError) as error:
            causes.append(first_line(error))
            if not _is_unknown_name(error):
                break
    yield f"the backend does not answer at {backend_url} ({causes[0]}): start `serve`, or pass --backend-url"
    yield from _why_it_would_not_start(settings)


def _is_unknown_name(error: BaseException | None) -> bool:
    while error and not isinstance(error, socket.gaierror):
        error = error.__cause__ or error.__context__
    return error is not None


def _why_it_would_not_start(settings: Settings) -> Iterator[str]:
    from ..store import open_database

    try:
        settings.project_preset(None)
        if settings.database_url:
            open_database(settings, create=False)
    except PyramidError as error:
        yield f"`serve` cannot start with these settings, as {error}: mend that first"
