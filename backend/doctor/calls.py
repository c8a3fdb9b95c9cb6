"""Calls from a command to a running backend."""

import socket
from contextlib import suppress
from functools import partial

import httpx

from ...model.errors import PyramidError, first_line
from ..labelstudio.client import check_address
from ..settings import Settings

_LOADING_SECONDS = 600  # the backend may have to download its encoder to try it


def call_backend(settings: Settings, backend_url: str, method: str, path: str, body: object = None) -> httpx.Response:
    """The name by which Label Studio knows the backend may mean nothing here. Then this machine is tried."""
    timeout = httpx.Timeout(_LOADING_SECONDS, connect=5)
    send = partial(httpx.request, method, json=body, auth=settings.credentials, timeout=timeout, trust_env=False)
    try:
        return send(check_address(backend_url, "the backend's address") + path)
    except httpx.HTTPError as error:
        if _is_unknown_name(error):
            with suppress(httpx.HTTPError):
                return send(f"http://127.0.0.1:{settings.port}{path}")
        raise


def allow_erased(settings: Settings, backend_url: str, key: str) -> None:
    try:
        call_backend(settings, backend_url, "POST", "/api/reconnect", {"project": key}).raise_for_status()
    except httpx.HTTPError as error:
        fault = f"the project was erased, and the backend cannot be told to take it again ({first_line(error)})"
        raise PyramidError(f"{fault}: run `connect` on a machine that can reach it") from None


def lacks_token(settings: Settings, backend_url: str) -> bool:
    """Whether the backend says that it cannot call Label Studio. One that does not answer here has not said so."""
    try:
        return call_backend(settings, backend_url, "GET", "/api/access").json()["label_studio"] is False
    except (httpx.HTTPError, ValueError, KeyError, TypeError):
        return False


def _is_unknown_name(error: BaseException | None) -> bool:
    while error and not isinstance(error, socket.gaierror):
        error = error.__cause__ or error.__context__
    return error is not None
