"""A `label-studio-ml` model that hands everything to a running `pyramid-ner serve`.

This file stands alone, in that package's own environment:

    label-studio-ml init front --script sdk.py:PyramidNER
    PYRAMID_URL=http://127.0.0.1:9090 label-studio-ml start front --port 9091 --host 127.0.0.1

If `serve` has credentials, set BASIC_AUTH_USER and BASIC_AUTH_PASS here too.

It was tested with release 1.0.9, which has no authentication, listens on every address unless told otherwise, and
writes whole webhooks to disk. It also answers a webhook before passing it on, so one can be lost. Release 2, whose
arguments are taken too, drops the webhooks for deletions and imports. The next fetch of `serve` brings what was missed.
"""

from __future__ import annotations

import os
import sys
from typing import Any

import flask
import requests
from label_studio_ml.model import LabelStudioMLBase

_SECONDS = 5, 600  # to connect, and to answer: for `doctor`, the backend may have to download its encoder
_FOR_COMMANDS = "/api/access", "/api/diagnosis", "/api/reconnect"  # what `connect` and `doctor` call


class PyramidNER(LabelStudioMLBase):
    """It keeps nothing, so one object can serve every project.

    The package passes on only part of each request (not the project's full name), so the request itself is read.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if body := _request_to("/setup"):
            # The package would answer with a version of its own, and hide why a project is refused.
            fields: dict[str, Any] = {
                name: body[name] for name in ("project", "schema", "extra_params") if name in body
            }
            flask.after_this_request(lambda _: _relay("POST", "/setup", fields))

    def predict(self, tasks: list[dict[str, Any]], context: Any = None, **kwargs: Any) -> list[dict[str, Any]]:
        if not tasks:
            return []
        body = _request_to("/predict")
        project = body.get("project") or _full_name(getattr(self, "project_id", None) or tasks[0].get("project"))
        config = body.get("label_config") or self.label_config
        fields = {"project": project, "label_config": config, "tasks": tasks, "params": {"context": context}}
        return _checked(_call("POST", "/predict", fields))["results"]

    def process_event(self, event: str, data: dict[str, Any], *args: Any, **kwargs: Any) -> dict[str, Any]:
        """Release 1 would drop Start Training and most other events here."""
        return self.fit(event, data)

    def fit(self, first: Any = None, data: Any = None, event: str | None = None, **kwargs: Any) -> dict[str, Any]:
        """Release 1 calls `fit(tasks, event=, data=)`, and release 2 `fit(event, data)`."""
        return _checked(_call("POST", "/webhook", {**(data or {}), "action": event or first}))


def _request_to(path: str) -> dict[str, Any]:
    return flask.request.get_json() if flask.has_request_context() and flask.request.path == path else {}


def _relay_command() -> flask.Response | None:
    """With the caller's credentials and origin, so that `serve` refuses whoever it would refuse without this front."""
    request = flask.request
    if request.path not in _FOR_COMMANDS:
        return None
    headers = {name: request.headers[name] for name in ("Authorization", "Origin") if name in request.headers}
    return _relay(request.method, request.path, request.get_json(silent=True), auth=None, headers=headers)


def _relay(method: str, path: str, body: Any, **options: Any) -> flask.Response:
    try:
        answer = _call(method, path, body, **options)
    except RuntimeError as error:
        return flask.Response(str(error), "503 pyramid-ner serve cannot be reached at PYRAMID_URL")
    return flask.Response(answer.content, f"{answer.status_code} {answer.reason}", content_type="application/json")


def _full_name(number: Any) -> str:
    names = [each["project"] for each in _checked(_call("GET", "/api/projects"))]
    matches = [name for name in names if name.partition(".")[0] == str(number)]
    if len(matches) != 1:
        raise RuntimeError(f"pyramid-ner serve has {len(matches)} projects with the number {number}, and not one")
    return matches[0]


def _call(method: str, path: str, body: Any = None, **options: Any) -> requests.Response:
    url = os.environ.get("PYRAMID_URL", "http://127.0.0.1:9090").rstrip("/")
    user, password = os.environ.get("BASIC_AUTH_USER"), os.environ.get("BASIC_AUTH_PASS", "")
    auth: Any = (user.encode(), password.encode()) if user else None  # as bytes, or requests would take Latin-1
    options.setdefault("auth", auth)
    try:
        return requests.request(method, url + path, json=body, timeout=_SECONDS, allow_redirects=False, **options)
    except requests.RequestException as error:
        raise RuntimeError(f"cannot reach pyramid-ner serve at {url}: {type(error).__name__}") from None


def _checked(answer: requests.Response) -> Any:
    if answer.status_code != 200:
        raise RuntimeError(f"pyramid-ner serve answered {answer.status_code}: {answer.reason}")
    return answer.json()


# Neither release lets a model add routes. Both import their server before they import the model.
if _api := sys.modules.get("label_studio_ml.api"):
    _api._server.before_request(_relay_command)
