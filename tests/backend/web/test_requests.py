import base64
import json
import threading

import pytest

from pyramid_ner.model import Tagger
from tests import corpus, messages
from tests.needs import shared


@pytest.mark.usefixtures("briefly")
def test_every_recorded_request_gets_a_proper_answer_or_a_clear_refusal(backend):
    requests = {path.stem: json.loads(path.read_text()) for path in shared("label-studio/recorded").glob("*.json")}
    requests = {name: request for name, request in sorted(requests.items()) if "path" in request}
    for _ in ("before training", "after training"):
        for name, request in requests.items():
            response = backend.http.open(request["path"], method=request["method"], json=request["body"])
            if name == "predict_valuetype_url":
                assert "needs LABEL_STUDIO_URL" in response.json["results"][0]["warning"]
            assert response.status_code == 200, name
            if request["path"] == "/predict":
                assert len(response.json["results"]) == len(request["body"]["tasks"])
        backend.send(requests["webhook_annotation_updated"]["body"] | {"action": "START_TRAINING"})
        backend.work()
    statuses = {
        each["project"]: (each["annotations"], each["model_version"]) for each in backend.http.get("/api/projects").json
    }
    assert statuses == {"3.1798172343": (0, "v0"), "19.1798172766": (2, "v2")}


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("/setup", [], "should be an object"),
        ("/setup", {"project": "../x", "schema": ""}, "project"),
        ("/setup", {"project": "1.2"}, "schema: Field required"),
        ("/setup", messages.setup(config="<View>\n</\u2014>"), "not valid XML"),
        ("/predict", {"project": "1.2", "tasks": []}, "project 1.2 is unknown"),
        ("/predict", messages.predict([]) | {"tasks": None}, "tasks"),
        ("/webhook", {}, "action"),
        ("/webhook", messages.event("ANNOTATION_CREATED"), "annotation: Field required"),
        ("/webhook", messages.event("TASKS_DELETED", tasks=[{"id": 2**70}]), "tasks.0.id"),
        ("/webhook", messages.annotated(1, corpus.documents()[0]) | {"task": {"id": 5}}, "without its task"),
    ],
)
def test_bad_body_is_refused_with_its_cause(backend, path, body, cause):
    response = backend.http.post(path, json=body)
    assert response.status_code == 400
    assert cause in response.json["error"] and cause in response.status
    assert backend.http.get("/api/projects").json == []


@pytest.mark.parametrize(
    ("data", "kind", "status"),
    [("{", "application/json", 400), ("[" * 100_000, "application/json", 400), ("{}", "text/plain", 415)],
    ids=["cut short", "too deep", "not JSON"],
)
def test_body_that_is_not_json_is_refused(backend, data, kind, status):
    assert backend.http.post("/webhook", data=data, content_type=kind).status_code == status


def test_reason_phrase_is_one_line_of_ascii(backend):
    config = '<View><Labels name="a\u2014&#10;b" toName="t"/><Text name="t" value="$t"/></View>'
    assert "'a&#8212; b' is not served" in backend.http.post("/setup", json=messages.setup(config=config)).status


def test_action_that_is_not_ours_is_accepted(backend):
    assert backend.post("/webhook", {"action": "LABEL_LINK_CREATED"}) == {"status": "ignored"}


def test_setup_and_webhook_do_not_wait_for_a_model_that_is_loading(trained, monkeypatch):
    loading, release, load = threading.Event(), threading.Event(), Tagger.load_moved
    monkeypatch.setattr(Tagger, "load_moved", lambda *args: (loading.set(), release.wait(30), load(*args))[-1])
    assert trained.post("/setup", messages.setup()) == {"model_version": "v1"}
    assert loading.wait(30)
    trained.annotate(corpus.documents()[:1], first=99)
    assert [thread for thread in threading.enumerate() if thread.name == "prepare"]
    release.set()


def test_credentials_guard_every_route_but_health(make_backend):
    http = make_backend(BASIC_AUTH_USER="team", BASIC_AUTH_PASS="pä:ss").http
    routes = [(rule.rule, method) for rule in http.application.url_map.iter_rules() for method in rule.methods]
    for auth in (None, ("team", "wrong"), ("other", "pä:ss")):
        open_paths = {path for path, method in routes if http.open(path, method=method, auth=auth).status_code != 401}
        assert open_paths == {"/health"}
    assert http.get("/versions", headers={"Authorization": "Basic é!"}).status_code == 401
    for encoding in ("utf-8", "latin-1"):
        header = "Basic " + base64.b64encode("team:pä:ss".encode(encoding)).decode()
        assert http.get("/versions", headers={"Authorization": header}).status_code == 200
