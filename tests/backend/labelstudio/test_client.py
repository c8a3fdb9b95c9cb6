import threading
from types import SimpleNamespace

import pytest
from flask import Flask, request
from werkzeug.serving import make_server

from pyramid_ner.backend.labelstudio import client
from pyramid_ner.backend.labelstudio.client import LabelStudio, LabelStudioError


@pytest.fixture
def busy(monkeypatch):
    """A client of a server that answers 429 with each of the `refusals` as its headers, and then echoes."""
    app, refusals, pauses = Flask(__name__), [], []
    monkeypatch.setattr(client, "time", SimpleNamespace(sleep=pauses.append))

    @app.route("/echo", methods=["GET", "POST"])
    def echo():
        return ("<h1>Too many</h1>", 429, refusals.pop(0)) if refusals else request.data or b"a file"

    server = make_server("127.0.0.1", 0, app)
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    with LabelStudio(f"http://127.0.0.1:{server.port}", "token") as studio:
        yield studio, refusals, pauses
    server.shutdown()


def test_call_that_is_one_too_many_is_sent_again_after_the_pause_that_was_asked_for(busy):
    studio, refusals, pauses = busy
    refusals += [{"Retry-After": "7"}, {"Retry-After": "soon"}, {}]
    assert studio.request("POST", "/echo", json={"a": 1}) == {"a": 1}
    refusals += [{}]
    assert studio.download("/echo", 100) == b"a file"
    assert pauses == [7, 1, 2, 0.5]


@pytest.mark.parametrize(("headers", "waited"), [({}, [0.5, 1, 2]), ({"Retry-After": "3600"}, [])])
def test_server_that_stays_busy_is_named_and_not_waited_for(busy, headers, waited):
    studio, refusals, pauses = busy
    refusals += [headers] * 9
    with pytest.raises(LabelStudioError, match="one call too many"):
        studio.request("GET", "/echo")
    assert pauses == waited
