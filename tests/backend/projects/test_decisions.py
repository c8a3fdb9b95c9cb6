"""Disputes and decisions, through the routes and the commands."""

import json
import time

import pytest

from demo.project import CONFIG, unmark
from pyramid_ner.backend.labelstudio.messages import AnnotatedTask
from pyramid_ner.backend.projects import annotations
from pyramid_ner.backend.projects.events import changing
from pyramid_ner.backend.projects.forgetting import forget_tasks
from pyramid_ner.backend.projects.job_kinds import JobKind
from pyramid_ner.model import Tagger
from pyramid_ner.model.errors import PyramidError
from tests import messages
from tests.commands import invoke
from tests.messages import annotated, key

BANK = "The {O Bank of {P Rome}} is in {O Oslo}, near {P Lima}."


def command(backend, *arguments):
    return invoke(*arguments, "--project", 1, "--data-dir", backend.settings.data_dir, env={"COLUMNS": "200"}).stdout


def decide(backend, *arguments):
    return json.loads(command(backend, "decide", *arguments, "--json"))


def labels(backend, task):
    row = next(row for row in map(json.loads, command(backend, "export").splitlines()) if row["task"] == task)
    return {(row["text"][each["start"] : each["end"]], each["label"]) for each in row["spans"]}


def suggested(backend, text):
    return messages.suggested(backend.predict([text])[0])


@pytest.fixture
def backend(backend, make_backend):
    return make_backend(jobs="review")


def review(backend, anew=True):
    if anew:
        backend.make_due("review")
        backend.runner.run(key(), JobKind.REVIEW)
    return backend.http.get("/api/projects/1/review").json


def send(backend, number, line, **fields):
    backend.send(annotated(number, unmark(line), **fields))


def test_phrase_holds_in_earlier_work_and_the_next_suggestion_until_it_is_undone(backend, make_backend):
    send(backend, 1, BANK, ground_truth=True)
    send(backend, 2, "The {O Oslo Council} left Oslo.")
    before, stored, name = command(backend, "export"), backend.stored(), backend.predict(["x"])[0]["model_version"]
    places = decide(backend, "--phrase", "Oslo", "--label", "Place", "--preview")
    assert [(at["task"], at["start"], at["now"], at["then"]) for at in places] == [
        (1, 23, ["Organisation"], ["Place"]),
        (2, 4, [], ["Place"]),
        (2, 22, [], ["Place"]),
    ]
    assert command(backend, "export") == before and decide(backend, "--list") == []
    made = decide(backend, "--phrase", " Oslo ", "--label", "Place") + decide(backend, "--phrase", "Lima", "--unmarked")
    assert [each["about"] for each in made] == ["“Oslo” is always Place", "“Lima” is never marked"]
    assert labels(backend, 1) == {("Bank of Rome", "Organisation"), ("Rome", "Place"), ("Oslo", "Place")}
    for each in (backend, make_backend()):
        assert suggested(each, "From Lima to Oslo.") == {("Oslo", "Place")}
    assert backend.predict(["x"])[0]["model_version"] != name and decide(backend, "--list") == made
    assert [each.submissions for each in backend.stored()] == [each.submissions for each in stored]
    made += decide(backend, "--phrase", "Oslo", "--unmarked")
    assert [each["in_force"] for each in decide(backend, "--list")] == [False, True, True]
    command(backend, "decide", "--undo", *(each["id"] for each in made))
    assert command(backend, "export") == before and ("Lima", "Place") in suggested(backend, "From Lima.")


def test_later_annotation_stands_only_where_it_was_changed_and_becomes_a_finding(backend):
    send(backend, 1, BANK)
    decide(backend, "--phrase", "Oslo", "--label", "Place")
    (lima,) = decide(backend, "--phrase", "Lima", "--unmarked")
    send(backend, 1, "The {O Bank of Rome} is in {O Oslo}, near {E Lima}.", at=1)
    send(backend, 2, "Oslo is far.", at=2)
    assert labels(backend, 1) == {("Bank of Rome", "Organisation"), ("Oslo", "Place"), ("Lima", "Event")}
    assert labels(backend, 2) == set()
    found = {each["text"]: each for each in review(backend)["findings"]}
    assert {words: each["kind"] for words, each in found.items()} == dict.fromkeys(
        ["Lima", "Oslo"], "against_a_decision"
    )
    assert "Event, against the decision that it is not marked" in command(backend, "review")
    decide(backend, "--accept", found["Oslo"]["id"])
    assert labels(backend, 2) == {("Oslo", "Place")}
    command(backend, "decide", "--undo", lima["id"])
    assert review(backend, anew=False)["findings"] == review(backend)["findings"] == []


def test_work_that_is_imported_or_fetched_late_is_not_later(backend):
    send(backend, 1, BANK)
    decide(backend, "--phrase", "Oslo", "--unmarked")
    send(backend, 2, "{P Oslo}", lead_time=None, updated_by=None)
    fetch(backend, 3, "In {P Oslo}", at=time.time() - 60 - messages.CREATED)
    assert labels(backend, 2) == labels(backend, 3) == set()


def fetch(backend, number, line, at=0):
    event = annotated(number, unmark(line), at=at)
    with changing(backend.database, key()) as (session, project):
        task = AnnotatedTask(**event["task"], annotations=[event["annotation"]])
        annotations.save(session, project, [task], lambda _: None, existed_at=time.time())


def test_dispute_lists_each_reading_and_any_can_be_chosen_and_taken_back(backend):
    for who, line in enumerate(["{P Lima} or {P Oslo}", "{P Lima} or Oslo", "{O Lima} or Oslo", "Lima or Oslo"], 1):
        send(backend, who, line, task=1, completed_by=who)
    first, second = disputes = review(backend)["disputes"]
    assert first["options"][0]["chance"] <= second["options"][0]["chance"]
    lima, oslo = sorted(disputes, key=lambda each: each["start"])
    readings = {(each["span"] or {}).get("label"): each for each in lima["options"]}
    assert {label: each["annotators"] for label, each in readings.items()} == {
        "Place": [1, 2],
        "Organisation": [3],
        None: [4],
    }
    assert sum(each["chance"] for each in lima["options"]) == pytest.approx(1, abs=0.001)
    assert (lima["task"], lima["text"], readings["Place"]["holds"]) == (1, "Lima", True)
    assert labels(backend, 1) == {("Lima", "Place")} and readings[None]["id"] in command(backend, "review")

    marked = next(each["id"] for each in oslo["options"] if each["span"])
    made = decide(backend, "--accept", readings["Organisation"]["id"], marked)
    assert decide(backend, "--accept", marked) == made[1:] and made[0]["about"] == "In task 1, “Lima” is Organisation"
    assert labels(backend, 1) == {("Lima", "Organisation"), ("Oslo", "Place")}
    assert review(backend, anew=False)["open_disputes"] == review(backend)["open_disputes"] == 0
    command(backend, "decide", "--undo", made[0]["id"])
    assert [each["id"] for each in review(backend, anew=False)["disputes"]] == [lima["id"]]
    decide(backend, "--phrase", "Lima", "--unmarked")
    assert review(backend, anew=False)["disputes"] == [] and labels(backend, 1) == {("Oslo", "Place")}

    forget_tasks(backend.settings, backend.database, key(), [1])
    assert [each["about"] for each in decide(backend, "--list")] == ["“Lima” is never marked"]


def test_decision_and_a_later_change_survive_a_renamed_label_and_keep_no_words(backend):
    send(backend, 1, "{P Rome}, Lima, Oslo")
    decide(backend, "--phrase", "Oslo", "--label", "Place")
    decide(backend, "--phrase", "Lima", "--unmarked")
    event = annotated(1, unmark("{P Rome}, {P Lima}, Oslo"), at=1)
    event["annotation"]["result"][1]["value"]["text"] = "Lima"
    backend.send(event)
    backend.set_options(CONFIG.replace('"Place"', '"Town"'), label_map={"Place": "Town"})
    assert labels(backend, 1) == {(name, "Town") for name in ("Rome", "Lima", "Oslo")}
    assert decide(backend, "--list")[0]["label"] == "Town"
    assert (changes := backend.stored()[0].submissions[0].changes) and "Lima" not in str(changes)


def test_later_reading_with_other_edges_stands_until_its_finding_is_accepted(backend):
    send(backend, 1, "{O Bank of Rome}", task=1)
    send(backend, 2, "Bank of {P Rome}", task=1, completed_by=2)
    (dispute,) = review(backend)["disputes"]
    decide(backend, "--accept", next(each["id"] for each in dispute["options"] if each["annotators"] == [2]))
    assert review(backend, anew=False)["message"].startswith("Decisions have changed")
    send(backend, 3, "Bank {P of Rome}", task=1, completed_by=3)
    assert labels(backend, 1) == {("of Rome", "Place")}
    (finding,) = review(backend)["findings"]
    decide(backend, "--accept", finding["id"])
    assert labels(backend, 1) == {("Rome", "Place")} and review(backend)["findings"] == []


def test_decision_holds_in_training_after_a_rollback_and_in_an_exported_model(trained, tmp_path):
    text = "We flew to Paris last week. Zork stayed."
    decide(trained, "--phrase", "Paris", "--unmarked")
    decide(trained, "--phrase", "Zork", "--label", "Event")
    assert not any(each.text[s.start : s.end] == "Paris" for each in trained.documents() for s in each.spans)
    trained.make_due("train")
    trained.work()
    assert trained.status()["versions"][0]["spans"] < trained.status()["versions"][1]["spans"]
    command(trained, "rollback", "--to", "v1")
    assert suggested(trained, text) == {("Zork", "Event")}
    command(trained, "export", "--version", "current", "--out", tmp_path / "out")
    (spans,) = Tagger.load(tmp_path / "out").predict([text])
    assert [(text[each.start : each.end], each.label) for each in spans] == [("Zork", "Event")]
    assert "Zork" not in (tmp_path / "out/model.json").read_text() + (tmp_path / "out/README.md").read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "give one of"),
        (["--phrase", "Oslo"], "either --label or --unmarked"),
        (["--phrase", "New", "York", "--unmarked"], "in quotes"),
        (["--phrase", " ", "--unmarked"], "at least one word"),
        (["--phrase", "a " * 200, "--unmarked"], "at most 96 words"),
        (["--phrase", "Oslo", "--label", "place"], "did you mean 'Place'"),
        (["--accept", "abc\0"], "no finding or option"),
        (["--undo", "abc"], "no decision 'abc'"),
        (["--propose"], "LABEL_STUDIO_URL"),
    ],
)
def test_bad_decision_is_refused_with_its_cause(backend, arguments, cause):
    send(backend, 1, BANK)
    with pytest.raises(PyramidError, match=cause):
        decide(backend, *arguments)
    assert decide(backend, "--list") == []
