"""Reading a request's JSON, within limits."""

import json
from typing import Any

from flask import request
from werkzeug.exceptions import RequestEntityTooLarge, UnsupportedMediaType

from .. import limits
from ..labelstudio.messages import MessageError


def read_json(most_bytes: int = limits.BODY_BYTES) -> Any:
    if not request.is_json:
        raise UnsupportedMediaType("the body must be JSON, sent with Content-Type: application/json")
    if (request.content_length or 0) > most_bytes:
        raise RequestEntityTooLarge(f"the body has more than {most_bytes:,} bytes: send fewer texts at once")
    content = request.get_data(cache=False)
    if sum(map(content.count, (b",", b"[", b"{"))) > limits.JSON_VALUES:  # counted before they take any memory
        raise RequestEntityTooLarge(f"the body has more than {limits.JSON_VALUES:,} commas and brackets")
    try:
        body = json.loads(content, parse_constant=lambda _: None)  # NaN and Infinity, which no database takes as JSON
    except ValueError as error:
        raise MessageError(f"the body is not valid JSON: {error}") from None
    except RecursionError:
        raise _too_deep() from None
    level = [body] if isinstance(body, dict | list) else []
    for _ in range(limits.JSON_DEPTH):
        groups = (each.values() if isinstance(each, dict) else each for each in level)
        level = [inner for group in groups for inner in group if isinstance(inner, dict | list)]
    if level:
        raise _too_deep()
    return body


def _too_deep() -> MessageError:
    return MessageError(f"the body is nested too deeply: the limit is {limits.JSON_DEPTH}")
