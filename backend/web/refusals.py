"""Turning a request away with the cause."""

import html
import logging

from flask import Flask, Response, jsonify, request
from sqlalchemy.exc import DBAPIError
from werkzeug.exceptions import HTTPException

from ...model.errors import PyramidError, first_line
from ..labelstudio.config import ConfigError
from ..labelstudio.messages import MessageError

log = logging.getLogger(__name__)


def refuse(status: int, cause: str) -> Response:
    """The cause is also the reason phrase, as that is all that Label Studio shows. It shows it as HTML."""
    line = "".join(character if character.isprintable() else " " for character in cause[:200])
    if status not in (404, 405):
        log.warning("Answered %s with %d: %s", request.url_rule or "a request", status, line)
    response = jsonify(error=cause)
    response.status = f"{status} {html.escape(line, quote=False).encode('ascii', 'xmlcharrefreplace').decode()}"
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
        return refuse(503, f"the database is not available: {first_line(error)}")

    @app.errorhandler(HTTPException)
    def http_error(error: HTTPException) -> Response:
        return refuse(error.code or 500, error.description or error.name)
