"""Who gets in, and where the backend can be made to go."""

import logging
import sqlite3
import threading
from contextlib import closing
from itertools import product
from types import SimpleNamespace

import pytest
from flask import Flask, redirect, request
from werkzeug.serving import make_server

from demo.project import CONFIG, unmark
from pyramid_ner.backend.projects import sources
from pyramid_ner.backend.projects.events import lock_project
from pyramid_ner.backend.store import DATABASE_FILE
from pyramid_ner.backend.web.folder_app import create_folder_app
from pyramid_ner.model.encoders import Encoders
from pyramid_ner.model.suggest.catalogue import Spec
from tests import messages
from tests.messages import annotated, event, key

METHODS = "GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"
URL_CONFIG = CONFIG.replace('value="$text"', 'value="$text" valueType="url"')


def routes(backend):
    """Every method of every route."""
    rules = backend.http.application.url_map.iter_rules()
    paths = ((rule, rule.rule.replace("<path:filename>", "page.css").replace("<name>", "1")) for rule in rules)
    return [(method, path) for rule, path in paths for method in rule.methods]


def test_with_credentials_every_route_but_health_refuses_a_caller_without_them(make_backend):
    backend = make_backend(BASIC_AUTH_USER="team", BASIC_AUTH_PASS="s3cret")
    assert {"/", "/metrics", "/static/page.css", "/api/diagnosis"} < {path for _, path in routes(backend)}
    for method, path in routes(backend):
        for auth in (None, ("team", "wrong")):
            assert backend.http.open(path, method=method, auth=auth).status_code == (200 if path == "/health" else 401)


@pytest.mark.parametrize(
    "headers",
    [
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "http://example.com"},
        {"Origin": "null"},
    ],
    ids=str,
)
def test_another_sites_page_can_only_get_and_can_read_no_answer(backend, model_folder, headers):
    folder = SimpleNamespace(http=create_folder_app(backend.settings, model_folder).test_client())
    for server in (backend, folder):
        for path, method in product({path for _, path in routes(server)}, METHODS):
            response = server.http.open(path, method=method, json=event("START_TRAINING"), headers=headers)
            assert (response.status_code == 403) == (method not in ("GET", "HEAD") and path != "/health")
            assert "Access-Control-Allow-Origin" not in response.headers
    assert backend.due() == []


def test_no_get_or_head_changes_anything_loads_a_model_or_calls_out(trained, make_backend, mock_studio, monkeypatch):
    def state():
        with closing(sqlite3.connect(folder / DATABASE_FILE)) as connection:
            rows = list(connection.iterdump())
        return rows, {path: path.stat().st_mtime_ns for path in folder.glob("*/**/*")}

    (url, calls), folder = mock_studio, trained.settings.data_dir
    backend = make_backend(LABEL_STUDIO_URL=url, LABEL_STUDIO_API_KEY="token")
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    with backend.database.write() as session:
        sources.add(session, lock_project(session, key()), Spec(name="llm", kind="llm", model="m", address=url), None)
    before, query = state(), {"project": key(), "action": "train", "text": "Rome"}
    with monkeypatch.context() as patch:
        patch.setattr(Encoders, "__init__", lambda *_, **__: calls.append("an encoder was loaded"))
        for method, path in routes(backend):
            if method in ("GET", "HEAD"):
                assert backend.http.open(path, method=method, query_string=query).status_code == 200
    assert (calls, state()) == ([], before)
    backend.http.post("/api/diagnosis")
    assert "/studio/chat/completions" in calls


def test_site_that_points_its_own_name_at_loopback_reads_nothing(make_backend):
    def status(host, **given):
        return make_backend(**given).http.get("/api/projects", headers={"Host": host}).status_code

    assert (status("example.com:9090"), status("example.com", allowed_hosts="Example.com")) == (403, 200)
    assert {status(host) for host in ("localhost:9090", "127.0.0.1", "[::1]:9090", "host.docker.internal")} == {200}


@pytest.fixture
def mock_studio():
    """A stand-in under a sub-path, which notes each call. A redirect leads to another path of its own."""
    app, calls = Flask(__name__), []

    @app.route("/<path:path>", methods=METHODS)
    def anything(path):
        calls.append(request.full_path.rstrip("?"))
        return redirect("/elsewhere") if "moved" in path else "\ufeffWe flew to Rome last week."

    server = make_server("127.0.0.1", 0, app)
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    yield f"http://127.0.0.1:{server.port}/studio", calls
    server.shutdown()


def test_files_are_fetched_from_label_studios_file_routes_and_nowhere_else(
    trained, make_backend, mock_studio, tmp_path
):
    url, calls = mock_studio
    backend = make_backend(LABEL_STUDIO_URL=url, LABEL_STUDIO_API_KEY="token")
    (tmp_path / "local.txt").write_text("Rome")
    refused = [
        url.replace("/studio", "/data/upload/1/a.txt"),
        f"{url}-other/data/upload/1/a.txt",
        url.removeprefix("http:") + "/data/upload/1/a.txt",
        f"file://{tmp_path}/local.txt",
        f"{tmp_path}/local.txt",
        "/api/current-user/token",
        "/data/upload/1/..",
        "/data/upload/1/..%2f..%2f..%2fapi%2fusers",
        "/data/upload/../../api/users",
    ]
    assert all("not in Label Studio" in each["warning"] for each in backend.predict(refused, config=URL_CONFIG))
    assert calls == []
    (moved,) = backend.predict(["/data/upload/1/moved.txt"], config=URL_CONFIG)
    assert "pre-signed" in moved["warning"] and calls.pop() == "/studio/data/upload/1/moved.txt" and calls == []
    allowed = [
        "/data/upload/1/a.txt",
        "/studio/data/upload/1/a.txt",
        f"{url}/data/local-files/?d=a.txt",
        "s3://b/a.txt",
    ]
    for prediction in backend.predict(allowed, config=URL_CONFIG):
        assert prediction["result"][0]["value"] == {"start": 11, "end": 15, "text": "Rome", "labels": ["Place"]}
    assert calls[1:] == [
        "/studio/data/upload/1/a.txt",
        "/studio/data/local-files/?d=a.txt",
        "/studio/projects/1/resolve/?fileuri=czM6Ly9iL2EudHh0",
    ]


def test_every_answer_tells_browsers_to_load_nothing_from_elsewhere(backend):
    headers = backend.http.get("/").headers
    assert headers["Content-Security-Policy"].startswith("default-src 'self';")
    assert (headers["Referrer-Policy"], headers["X-Content-Type-Options"]) == ("same-origin", "nosniff")


@pytest.mark.usefixtures("briefly")
def test_no_text_or_secret_reaches_the_log_or_the_metrics_and_no_secret_the_page(make_backend, mock_studio, caplog):
    caplog.set_level(logging.INFO, "pyramid_ner")
    backend = make_backend(LABEL_STUDIO_URL=mock_studio[0], LABEL_STUDIO_API_KEY="SECRET")
    backend.post("/setup", messages.setup())
    backend.send(annotated(1, unmark("Patient {P Zanzibarian}")))
    backend.train()
    backend.predict(["Zanzibarian"])
    metrics = backend.http.get("/metrics").text
    assert f'pyramid_model_version{{project="{key()}"}} 1.0' in metrics
    assert 'pyramid_request_seconds_count{route="/predict",status="200"} 1.0' in metrics
    assert "v1 is trained as there is no model yet" in caplog.text and "the train job ended" in caplog.text
    assert "Zanzibarian" not in caplog.text + metrics
    assert "SECRET" not in caplog.text + metrics + backend.http.get("/").text
