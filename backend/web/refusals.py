"""Turning requests away: for want of credentials, or with the cause of an error."""

import base64
import hmac
import logging

from flask import Flask, Response, jsonify, request
from sqlalchemy.exc import DBAPIError
from werkzeug.exceptions import HTTPException

from ...model.errors import PyramidError, first_line
from ..labelstudio.config import ConfigError
from ..labelstudio.messages import MessageError

log = logging.getLogger(__name__)


def refuse(status: int, cause: str) -> Response:
    """The cause is also the reason phrase, as that is all that Label Studio shows. It must be one line of ASCII."""
    phrase = "".join(character if " " <= character <= "~" else "?" for character in cause)[:200]
    if status not in (404, 405):
        log.warning("Answered %s with %d: %s", request.url_rule or "a request", status, phrase)
    response = jsonify(error=cause)
    response.status = f"{status} {phrase}"
    return response


def explain_errors(app: Flask) -> None:
    @app.errorhandler(MessageError)
    @app.errorhandler(ConfigError)
    def bad_request(error: PyramidError) -> Response:
        return refuse(400, str(error))

    @app.errorhandler(PyramidError)
    def model_unavailable(error: PyramidError) -> Response:
        return refuse(503, str(error))

    @app.errorhandler(DBAPIError)
    def database_unavailable(error: DBAPIError) -> Response:
        return refuse(503, f"the database is not available: {first_line(error.orig or error)}")

    @app.errorhandler(HTTPException)
    def http_error(error: HTTPException) -> Response:
        return refuse(error.code or 500, error.description or error.name)


def require_credentials(app: Flask, user: str, password: str) -> None:
    """Guard every path but `/health`, those that do not exist included."""
    expected = f"{user}:{password}"

    @app.before_request
    def check() -> Response | None:
        if request.path == "/health" or _matches(request.headers.get("Authorization", ""), expected):
            return None
        response = refuse(401, "this backend needs basic auth with its BASIC_AUTH_USER and BASIC_AUTH_PASS")
        response.headers["WWW-Authenticate"] = 'Basic realm="pyramid-ner", charset="UTF-8"'
        return response


def _matches(header: str, expected: str) -> bool:
    scheme, _, encoded = header.partition(" ")
    try:
        given = base64.b64decode(encoded.strip(), validate=True)
    except ValueError:
        return False
    # Browsers send UTF-8, and Label Studio sends Latin-1.
    readings = given, given.decode("latin-1").encode()
    return scheme.lower() == "basic" and any(hmac.compare_digest(each, expected.encode()) for each in readings)
