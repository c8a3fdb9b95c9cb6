"""Who may call: credentials, and no other site's pages."""

import base64
import hmac
import ipaddress
from urllib.parse import urlsplit

from flask import Flask, Response, request

from ..settings import Settings
from .refusals import refuse

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}
_PRIVATE_NAMES = (".localhost", ".internal")  # nobody can register these


def guard(app: Flask, settings: Settings) -> None:
    """Every path but `/health` is guarded, those that do not exist included."""
    allowed = {name.strip().lower() for name in settings.allowed_hosts.split(",")}

    @app.before_request
    def check() -> Response | None:
        if request.path == "/health":
            return None
        if settings.credentials and not _matches(request.headers.get("Authorization", ""), *settings.credentials):
            response = refuse(401, "this backend needs basic auth with its BASIC_AUTH_USER and BASIC_AUTH_PASS")
            response.headers["WWW-Authenticate"] = 'Basic realm="pyramid-ner", charset="UTF-8"'
            return response
        # With nothing but loopback to protect us, a site could point its own name here and read the answers.
        if not (settings.credentials or settings.no_auth or _is_our_name(request.host, allowed)):
            return refuse(403, "this host name is not known to the backend: add it to PYRAMID_ALLOWED_HOSTS")
        if request.method not in ("GET", "HEAD") and _is_from_another_site():
            return refuse(403, "pages of other sites may not call this backend")
        return None

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response


def _is_our_name(host: str, allowed: set[str]) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or "localhost"
        return name in allowed or f".{name}".endswith(_PRIVATE_NAMES) or bool(ipaddress.ip_address(name))
    except ValueError:
        return False


def _is_from_another_site() -> bool:
    """Browsers say where a request comes from; Label Studio and other programs send neither header."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("Origin")
    return origin is not None and origin.partition("://")[2] != request.host


def _matches(header: str, user: str, password: str) -> bool:
    scheme, _, encoded = header.partition(" ")
    try:
        given = base64.b64decode(encoded.strip(), validate=True)
    except ValueError:
        return False
    # Browsers send UTF-8, and Label Studio sends Latin-1.
    readings, expected = (given, given.decode("latin-1").encode()), f"{user}:{password}".encode()
    return scheme.lower() == "basic" and any(hmac.compare_digest(each, expected) for each in readings)
