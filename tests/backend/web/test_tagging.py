"""`POST /api/tag`, for a project and for one model folder."""

import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from benchmarks.stand_in_llm import stand_in
from demo.project import unmark
from pyramid_ner.backend import limits
from pyramid_ner.backend.settings import Settings
from pyramid_ner.backend.store.database import DATABASE_FILE
from pyramid_ner.backend.web import app, folder_app, tagging
from pyramid_ner.model import Span, constants
from tests import corpus, messages
from tests.commands import invoke
from tests.model.suggest.test_token_classifier import make_classifier

TEXTS = ["🙂 The Bank of Oslo opened today.", "", "We flew to Zog last week.", "Rome \ud800"]


def spans_in(answer):
    return [[Span(**span) for span in result["spans"]] for result in answer["results"]]


def tag(backend, texts, project=1):
    found = spans_in(backend.post("/api/tag", {"project": project, "texts": texts}))
    return [corpus.phrases(text, spans) for text, spans in zip(texts, found, strict=True)]


def all_that_is_stored(backend):
    folder = backend.settings.data_dir
    with closing(sqlite3.connect(folder / DATABASE_FILE)) as connection:
        return list(connection.iterdump()), {path for path in folder.rglob("*") if DATABASE_FILE not in path.name}


@pytest.fixture
def serving(model_folder):
    return lambda **given: folder_app.create_folder_app(Settings(device="cpu", **given), model_folder).test_client()


def test_project_gives_its_suggestions_and_keeps_nothing(trained):
    trained.send(messages.annotated(99, unmark("We flew to {E Zog} last week.")))
    before, found = all_that_is_stored(trained), tag(trained, TEXTS)
    assert all_that_is_stored(trained) == before
    assert found == [*map(messages.suggested, trained.predict(TEXTS))] == tag(trained, TEXTS, messages.key())
    assert found[0] == {("Bank of Oslo", "Organisation"), ("Oslo", "Place")} and ("Zog", "Event") in found[2]
    trained.set_options(hide_labels=["Organisation"], blind_share=0.5)
    assert tag(trained, TEXTS[:1], "1") == [{("Oslo", "Place")}]


def test_sources_on_this_machine_are_asked_but_no_llm(backend, tmp_path, monkeypatch):
    backend.post("/setup", messages.setup())
    backend.list_phrases({"Zog": ["Event"]})
    flags = "--project", 1, "--data-dir", backend.settings.data_dir
    invoke("start-from", "--model", make_classifier(tmp_path / "classifier", {"Rome": "B-Place"}), *flags)
    with stand_in(lambda passage: [("Mars", "Place")]) as llm:
        monkeypatch.setenv("OPENAI_BASE_URL", llm.url)
        monkeypatch.setenv("OPENAI_API_KEY", "key")
        invoke("start-from", "--llm", "m", *flags)
        before, calls = all_that_is_stored(backend), len(llm.requests)
        assert tag(backend, ["Zog flew to Rome from Mars"]) == [{("Zog", "Event"), ("Rome", "Place")}]
        assert (all_that_is_stored(backend), len(llm.requests)) == (before, calls)


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({"texts": ["a"]}, 400, "name the project"),
        ({"project": 7, "texts": ["a"]}, 404, "there is no project 7: choose one of 1."),
        ({"project": 1, "text": "a"}, 400, "texts: Field required"),
        ({"project": 1, "texts": "a"}, 400, "texts: Input should be a valid list"),
        ({"project": 1, "texts": ["a", None]}, 400, "texts.1: Input should be a valid string"),
        ({"project": 1, "texts": [""] * (limits.TASKS + 1)}, 400, "at most 50000 items"),
        ({"project": 1, "texts": ["", "a" * (limits.TEXT_CHARACTERS + 1)]}, 400, "texts.1: the text has more than"),
        ({"project": 1, "texts": ["a" * limits.TEXT_CHARACTERS] * 17}, 413, "more than 16,777,216 bytes"),
        (["a"], 400, "should be an object"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_request_is_refused_with_its_cause(backend, body, status, cause):
    backend.post("/setup", messages.setup())
    response = backend.http.post("/api/tag", json=body)
    assert response.status_code == status and cause in response.json["error"]


def test_folder_gives_the_spans_of_python_and_makes_no_data_folder(serving, tagger, tmp_path):
    http = serving(data_dir=tmp_path / "data")
    answer = http.post("/api/tag", json={"texts": TEXTS}).json
    assert spans_in(answer) == tagger.predict(TEXTS) and not (tmp_path / "data").exists()
    assert answer["results"][0]["spans"][0].keys() == {"start", "end", "label", "score"}
    assert http.post("/api/tag", json={"texts": []}).json == {"results": []}
    assert 'leave out "project"' in http.post("/api/tag", json={"project": 1, "texts": []}).json["error"]
    assert "without --model" in http.post("/setup", json=messages.setup()).json["error"]


def test_folder_is_guarded_as_a_project_is(serving):
    def status(http, **options):
        return http.post("/api/tag", json={"texts": ["Rome"]}, **options).status_code

    guarded, local = serving(BASIC_AUTH_USER="team", BASIC_AUTH_PASS="s3cret"), serving()
    assert [status(guarded, auth=auth) for auth in (None, ("team", "wrong"), ("team", "s3cret"))] == [401, 401, 200]
    assert guarded.get("/health").json == {"status": "UP"}
    assert status(local, headers={"Host": "example.com"}) == status(local, headers={"Origin": "null"}) == 403


def test_request_that_takes_too_long_is_refused_and_frees_its_slot(serving, monkeypatch):
    monkeypatch.setattr(tagging, "TAGGINGS_IN_FLIGHT", 1)
    monkeypatch.setattr(constants, "ANSWER_SECONDS", -1)
    http = serving()
    for _ in range(2):
        response = http.post("/api/tag", json={"texts": TEXTS})
        assert response.status_code == 413 and "only 0 of 4 texts" in response.json["error"]
    monkeypatch.setattr(tagging, "TAGGINGS_IN_FLIGHT", 0)
    assert serving().post("/api/tag", json={"texts": TEXTS}).status_code == 503


def test_large_requests_take_turns_and_hold_up_nothing_else(make_backend, monkeypatch):
    read, began, may_end, bodies = tagging.read_json, threading.Event(), threading.Event(), []

    def first_stays(limit):
        bodies.append(body := read(limit))
        if len(bodies) == 1:
            began.set()
            may_end.wait(60)
        return body

    def send_large():
        return backend.http.application.test_client().post("/api/tag", json={"project": 1, "texts": [" " * 30_000]})

    monkeypatch.setattr(tagging, "read_json", first_stays)
    monkeypatch.setattr(tagging, "_WAIT_SECONDS", 0)
    monkeypatch.setattr(app, "PREDICTIONS_IN_FLIGHT", 1)
    backend = make_backend()
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(send_large)
        try:
            assert began.wait(60)
            second = send_large()
            assert second.status_code == 503 and "waiting" in second.json["error"] and len(bodies) == 1
            backend.send(messages.annotated(1, unmark("We flew to {E Zog} last week.")))
            assert tag(backend, ["Zog"]) == [*map(messages.suggested, backend.predict(["Zog"]))] == [{("Zog", "Event")}]
        finally:
            may_end.set()
    assert first.result().status_code == send_large().status_code == 200
