"""A stand-in for an OpenAI-compatible server, on loopback. It tests the wiring, and says nothing of any real LLM."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from werkzeug import Request, Response
from werkzeug.serving import WSGIRequestHandler, make_server


@dataclass
class StandIn:
    url: str = ""
    requests: list[dict[str, Any]] = field(default_factory=list)  # the JSON bodies
    keys: list[str | None] = field(default_factory=list)  # the key that each request bore


class Quiet(WSGIRequestHandler):
    def log(self, *_: Any) -> None:
        """Log nothing."""


@contextmanager
def stand_in(answer: Callable[[str], object]) -> Iterator[StandIn]:
    """`answer(passage)` gives (text, label) pairs, the raw content, an HTTP status, or a whole werkzeug response."""
    seen = StandIn()

    @Request.application
    def application(request: Request) -> Response:
        if request.path != "/v1/chat/completions":
            return _response(404)
        seen.requests.append(body := request.get_json())
        seen.keys.append(request.authorization.token if request.authorization else None)
        return _response(answer(body["messages"][-1]["content"]))

    server = make_server("127.0.0.1", 0, application, threaded=True, request_handler=Quiet)
    seen.url = f"http://127.0.0.1:{server.port}/v1"
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    try:
        yield seen
    finally:
        server.shutdown()
        server.server_close()


def _response(answer: Any) -> Response:
    if isinstance(answer, Response):
        return answer
    if isinstance(answer, int):
        error = json.dumps({"error": {"message": "The stand-in refuses."}})
        return Response(error, answer, {"Retry-After-Ms": "1"}, mimetype="application/json")
    if not isinstance(answer, str):
        answer = json.dumps({"entities": [{"text": text, "label": label} for text, label in answer]})
    return completion({"content": answer})


def completion(message: dict[str, Any], finish_reason: str = "stop") -> Response:
    choice = {"index": 0, "finish_reason": finish_reason, "message": {"role": "assistant"} | message}
    body = {"id": "0", "object": "chat.completion", "created": 0, "model": "stand-in", "choices": [choice]}
    return Response(json.dumps(body), mimetype="application/json")
