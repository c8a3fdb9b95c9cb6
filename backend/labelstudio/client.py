"""Label Studio's API, with a token of either kind."""

import html
import json
import os
import ssl
import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import cache
from typing import Any, Self

import httpx

from ...model.errors import PyramidError, first_line
from .messages import AnnotatedTask, Annotation, Prediction, Project, T, TaskPage, User, parse, project_id

_PAGE_SIZE = 500
_FIRST_PAGE_SIZE = 100
_PAGE_BYTES = 5_000_000  # later pages are sized to come to about this
_PAUSES = 0.5, 1, 2  # seconds before each new try after a 429, unless Label Studio asks for longer
_LONGEST_PAUSE = 20  # so that three fit in the time for a prediction; a job that is told to wait longer runs later
_WHERE_TOKENS_ARE = "copy one from Account & Settings > Personal Access Token in Label Studio"


class LabelStudioError(PyramidError):
    """Label Studio could not be reached, or refused."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


def check_address(url: str, what: str) -> str:
    """The address without a trailing slash, if it is a plain HTTP one."""
    try:
        parsed = httpx.URL(url.strip())
    except httpx.InvalidURL:
        parsed = httpx.URL()
    if parsed.scheme not in ("http", "https") or not parsed.host or parsed.userinfo or parsed.query:
        raise PyramidError(f"{what} must look like http://host:port, with no password or query in it")
    return str(parsed).rstrip("/")


class LabelStudio:
    """Redirects are not followed, so the token goes to this address only."""

    def __init__(self, url: str, token: str) -> None:
        self.url = check_address(url, "Label Studio's address")
        self._token = token.strip()
        if not (self._token and self._token.isascii() and self._token.isprintable()):
            raise LabelStudioError(f"the token has characters that no token has: {_WHERE_TOKENS_ARE}")
        # A personal access token is a JWT, and has to be exchanged for one that lasts five minutes.
        self._personal = self._token.count(".") == 2
        self._authorization = None if self._personal else f"Token {self._token}"
        host = httpx.URL(self.url).host
        local = host in ("localhost", "::1") or host.startswith("127.")
        try:  # a transport of our own turns off the environment's proxies, and keeps its certificates
            verify = _certificates(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))
            transport, timeout = httpx.HTTPTransport(verify) if local else None, httpx.Timeout(60, connect=5)
            self._http = httpx.Client(base_url=self.url, timeout=timeout, transport=transport, verify=verify)
        except (ImportError, ValueError, OSError) as error:
            raise LabelStudioError(f"cannot use the environment's proxy or certificates: {first_line(error)}") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def request(self, method: str, path: str, **options: Any) -> Any:
        """The JSON answer to a call. `options` are httpx's `params` and `json`."""
        return self._read(self._call(method, path, **options))

    def project(self, project_id: int) -> Project:
        try:
            return parse(Project, self.request("GET", f"/api/projects/{project_id}/"))
        except LabelStudioError as error:
            if error.status == 404:
                raise LabelStudioError(f"Label Studio at {self.url} has no project {project_id}", 404) from None
            raise

    def same_project(self, key: str) -> Project:
        """The project that we know by this key."""
        if (remote := self.project(project_id(key))).key != key:
            raise LabelStudioError(f"project {remote.id} at {self.url} is another project with the same id")
        return remote

    def user_names(self) -> dict[int, str]:
        answer = self.request("GET", "/api/users/")
        users = (parse(User, each) for each in (answer.get("results", ()) if isinstance(answer, dict) else answer))
        return {user.id: user.name for user in users}

    def tasks(self, project_id: int, changed_since: float | None = None) -> Iterator[list[AnnotatedTask]]:
        """Pages of tasks with all of their annotations."""
        filters = []
        if changed_since is not None:
            since = datetime.fromtimestamp(changed_since, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")  # no other form works
            filters.append(condition("updated_at", "greater", "Datetime", since))
        return self.pages(AnnotatedTask, project_id, filters)

    def pages(
        self,
        kind: type[T],
        project_id: int,
        filters: list[Any],
        *,
        after: int = 0,
        ids: Sequence[int] | None = None,
        size: int = _FIRST_PAGE_SIZE,
    ) -> Iterator[list[T]]:
        """Each page asks for the ids above the last one read.

        With page numbers, a task deleted meanwhile would shift another out of sight, and that one be taken for deleted.
        """
        while True:
            items = [condition("id", "greater", "Number", after), *filters]
            query: dict[str, Any] = {"filters": {"conjunction": "and", "items": items}}
            if ids is not None:
                query["selectedItems"] = {"all": False, "included": list(ids)}
            page, length = self.page(kind, project_id, query, min(size, _PAGE_SIZE))
            if not page:
                return
            numbers = [task.id for task in page]
            if numbers != sorted(numbers) or numbers[0] <= after:
                raise LabelStudioError("this Label Studio does not list tasks by id as asked, so it cannot be read")
            yield page
            after, size = numbers[-1], 1 + _PAGE_BYTES * len(page) // length

    def page(self, kind: type[T], project_id: int, query: Any, size: int, number: int = 1) -> tuple[list[T], int]:
        """Tasks in the order of their ids, and the bytes that they took."""
        inside = {"annotations": Annotation.model_fields, "predictions": Prediction.model_fields}
        inner = [key for name in kind.model_fields for key in inside.get(name, ())]
        params = {
            "project": project_id,
            "fields": "all",
            "resolve_uri": "false",
            "review": "true",  # or a project that predicts automatically would do so for every task listed
            "page": number,
            "page_size": size,
            "include": ",".join(sorted({*kind.model_fields, *inner})),
            "query": json.dumps(query | {"ordering": ["tasks:id"]}, separators=(",", ":")),
        }
        response = self._call("GET", "/api/tasks/", params=params)
        return parse(TaskPage[kind], self._read(response)).tasks, len(response.content)  # type: ignore[valid-type]

    def route_of(self, url: str) -> str:
        """A path or address of this Label Studio, less the part that `url` already has. Any other is left as it is."""
        for prefix in (self.url, httpx.URL(self.url).path.rstrip("/")):
            if url.startswith(f"{prefix}/"):
                return url.removeprefix(prefix)
        return url

    def download(self, route: str, most: int) -> bytes:
        response = self._call("GET", route, stream=True)
        content = bytearray()
        try:
            if not response.is_success:
                status = response.status_code
                raise LabelStudioError(f"Label Studio answered with {status} for the task's file", status)
            for chunk in response.iter_bytes():
                if len(content := content + chunk) > most:
                    raise LabelStudioError(f"the task's file has more than {most:,} bytes", 413)
        except httpx.HTTPError as error:
            raise LabelStudioError(f"cannot read the task's file: {first_line(error)}") from None
        finally:
            response.close()
        return bytes(content)

    def _call(self, method: str, path: str, **options: Any) -> httpx.Response:
        response = self._send(method, path, headers=self._headers(), **options)
        if response.status_code == 401 and self._personal:
            response.close()
            self._authorization = None
            response = self._send(method, path, headers=self._headers(), **options)
        return response

    def _headers(self) -> dict[str, str]:
        if self._authorization is None:
            answer = self._read(self._send("POST", "/api/token/refresh/", json={"refresh": self._token}))
            self._authorization = f"Bearer {answer['access']}"
        return {"Authorization": self._authorization}

    def _send(self, method: str, path: str, **options: Any) -> httpx.Response:
        """A call that was refused as one too many has not been carried out, so any kind can be sent again."""
        for least in _PAUSES:
            response = self._send_once(method, path, **options)
            asked = response.headers.get("Retry-After", "")
            pause = max(least, float(asked) if asked.isdecimal() else 0)
            if response.status_code != 429 or pause > _LONGEST_PAUSE:
                return response
            response.close()
            time.sleep(pause)
        return self._send_once(method, path, **options)

    def _send_once(self, method: str, path: str, stream: bool = False, **options: Any) -> httpx.Response:
        try:
            return self._http.send(self._http.build_request(method, path, **options), stream=stream)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            cure = ": set SSL_CERT_FILE to its authority's certificate" if "CERTIFICATE_VERIFY" in str(error) else ""
            raise LabelStudioError(f"cannot reach Label Studio at {self.url}: {first_line(error)}{cure}") from None

    def _read(self, response: httpx.Response) -> Any:
        status, call = response.status_code, f"{response.request.method} {response.request.url.path}"
        if status == 401:
            hint = "" if self._personal else " (legacy tokens are off by default)"
            raise LabelStudioError(f"Label Studio refused the token{hint}: {_WHERE_TOKENS_ARE}", status)
        if status == 429:
            raise LabelStudioError(f"Label Studio refused {call} as one call too many (429): try again later", status)
        if response.is_success and not response.content:
            return None
        try:
            body = response.json()
        except ValueError:
            fault = f"{self.url} answered {call} with {status} and no JSON"
            raise LabelStudioError(f"{fault}: check that it is Label Studio's address", status) from None
        if not response.is_success:
            raise LabelStudioError(f"Label Studio answered {call} with {status}: {_complaint(body)}", status)
        return body


@cache
def _certificates(*_named_by: str | None) -> ssl.SSLContext:
    """Loaded once, as that takes longer than most calls do."""
    return httpx.create_ssl_context()


def condition(column: str, operator: str, kind: str, value: object) -> dict[str, object]:
    return {"filter": f"filter:tasks:{column}", "operator": operator, "type": kind, "value": value}


def _complaint(body: Any) -> str:
    match body:
        case {"validation_errors": dict(fields)} if fields:
            faults = next(iter(fields.values()))
            body = faults[0] if isinstance(faults, list) and faults else faults
        case {"detail": detail}:
            body = detail
    return " ".join(html.unescape(str(body)).split())[:400]
