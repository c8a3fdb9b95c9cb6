"""The review through the routes and the commands, on a team with one careless annotator."""

import json
import shutil

import pytest

from demo.project import unmark
from pyramid_ner.backend.projects.forgetting import forget_tasks
from pyramid_ner.backend.projects.job_kinds import JobKind
from pyramid_ner.backend.projects.scorer_rows import latest_rows
from pyramid_ner.backend.store import ProjectRow, VersionRow, reviews
from pyramid_ner.model import constants, training
from pyramid_ner.model.cache import digest
from pyramid_ner.model.errors import PyramidError
from tests import corpus, messages
from tests.commands import invoke
from tests.conftest import ALL_JOBS, open_backend
from tests.messages import annotated, event, key

pytestmark = pytest.mark.slow

WORK = corpus.team(120)
TIED = unmark("We flew to {P Lima} last week."), unmark("We flew to {E Lima} last week.")


@pytest.fixture(scope="module")
def reviewed_folder(tmp_path_factory, preset_file):
    backend = open_backend(data_dir=tmp_path_factory.mktemp("reviewed"), preset=str(preset_file), jobs=ALL_JOBS)
    backend.send(*(annotated(n, given, at=n, completed_by=who) for n, (who, _, given) in enumerate(WORK, 1)))
    backend.send(annotated(500, TIED[0], at=500), annotated(501, TIED[1], task=500, at=501, completed_by=3))
    backend.train()
    backend.train()  # the second version is made with the weights
    backend.database.engine.dispose()
    return backend.settings.data_dir


@pytest.fixture
def reviewed(reviewed_folder, tmp_path, make_backend):
    shutil.copytree(reviewed_folder, tmp_path / "data")
    return make_backend(jobs=ALL_JOBS)


def review(backend, name="1"):
    return backend.http.get(f"/api/projects/{name}/review").json


def command(backend, *arguments):
    return invoke(*arguments, "--project", 1, "--data-dir", backend.settings.data_dir, env={"COLUMNS": "200"}).stdout


def exported(backend, task):
    return next(row for row in map(json.loads, command(backend, "export").splitlines()) if row["task"] == task)


def test_findings_are_real_and_the_careless_one_is_named(reviewed):
    found, status = review(reviewed), reviewed.status()
    assert found == review(reviewed, key()) == json.loads(command(reviewed, "review", "--json"))
    scores, first = [each["score"] for each in found["findings"]], found["findings"][:30]
    assert scores == sorted(scores, reverse=True) and {each["annotator"] for each in first} == {3}
    assert all(WORK[each["task"] - 1][1] != WORK[each["task"] - 1][2] for each in first if each["task"] != 500)
    careless, *others = found["annotators"]
    assert (careless["id"], careless["tasks"], careless["seconds"], careless["weight"]) == (3, 61, 2.5, 0.1)
    assert careless["error_rate"] > 0.3 > 0.1 > max(each["error_rate"] for each in others)
    assert status["state"] == "idle" and status["messages"][-1].startswith("Annotator 3 has an error rate of")
    assert status["review"]["open_findings"] == len(found["findings"])
    assert "Annotator 3 has an error rate" in command(reviewed, "review") and first[0]["id"] in command(
        reviewed, "review"
    )
    assert "With ground truth" in command(reviewed, "status")
    assert reviewed.http.get("/api/projects/9/review").status_code == 404


def test_weights_decide_the_vote_the_memory_and_the_training_until_turned_off(reviewed):
    stored, text = reviewed.stored(), "Then Zork left."
    assert exported(reviewed, 500)["spans"][0]["label"] == "Place"
    with reviewed.database.read() as session:
        learned = session.get(VersionRow, (key(), 2)).lineage["learned"]
    assert {"1/text", "2/text (mended)"} <= learned.keys() and "2/text" not in learned
    reviewed.send(annotated(600, unmark("Then {E Zork} left."), at=600, completed_by=3))
    assert ("Zork", "Event") not in messages.suggested(reviewed.predict([text])[0])
    reviewed.set_options(weigh_annotators=False)
    assert ("Zork", "Event") in messages.suggested(reviewed.predict([text])[0])
    assert review(reviewed)["annotators"][0]["weight"] == 1
    assert reviewed.stored()[:-1] == stored
    reviewed.set_options(review_annotations=False)
    assert review(reviewed)["findings"] == []


def test_finding_goes_with_a_change_or_a_deletion_and_a_dismissed_one_stays_gone(reviewed):
    by_task = {each["task"]: each for each in review(reviewed)["findings"][:10] if each["task"] != 500}
    corrected, deleted, dismissed, left = list(by_task.values())[:4]
    reviewed.send(annotated(corrected["task"], WORK[corrected["task"] - 1][1], at=900, completed_by=3))
    reviewed.send(event("TASKS_DELETED", tasks=[{"id": deleted["task"]}]))
    command(reviewed, "review", "--dismiss", dismissed["id"])
    for message in ("Tasks have changed since the review: Start Training brings it up to date", None):
        found = review(reviewed)
        assert {corrected["task"], deleted["task"]}.isdisjoint(each["task"] for each in found["findings"])
        ids = [each["id"] for each in found["findings"]]
        assert (dismissed["id"] in ids, left["id"] in ids, found["message"]) == (False, True, message)
        if message:
            reviewed.make_due("review")
            reviewed.runner.kinds = [JobKind.REVIEW]
            reviewed.work()
    with pytest.raises(PyramidError, match="no finding 'nope'"):
        command(reviewed, "review", "--dismiss", "nope")


def test_few_changes_are_reviewed_later_and_nobody_waits_for_that(reviewed, clock):
    reviewed.send(annotated(700, TIED[0], at=700))
    clock(constants.LONGEST_WAIT_SECONDS)
    reviewed.work()
    clock(constants.REVIEW_SECONDS)
    assert (reviewed.due(), reviewed.status()["state"]) == ([(key(), "review")], "idle")


def test_start_training_waits_for_the_review(hasty):
    hasty.annotate(corpus.documents())
    hasty.send(event("START_TRAINING"))
    while hasty.due() != [(key(), "review")]:
        hasty.runner.run(*next(each for each in hasty.due() if each[1] != "review"))
    hasty.report()
    assert (hasty.status()["state"], hasty.status()["model_version"]) == ("queued", "v1")
    hasty.work()
    assert hasty.status()["state"] == "idle" and review(hasty)["reviewed_at"]


@pytest.mark.usefixtures("briefly")
def test_workers_that_take_no_reviews_hold_nothing_up(trained):
    trained.train()
    assert "No worker takes review jobs" in trained.status()["review"]["message"]
    assert trained.status()["state"] == "idle"


@pytest.fixture
def hasty(make_backend, briefly):
    return make_backend(jobs="sync,train,rank,fill,review")


def test_imports_are_not_held_against_an_importer_who_also_annotates(hasty):
    hasty.annotate(corpus.documents()[:20], updated_by=None, lead_time=None)
    hasty.annotate(corpus.documents()[20:25], first=21)
    hasty.train()
    assert {each["id"]: each["tasks"] for each in review(hasty)["annotators"]} == {None: 20, 1: 5}


def test_task_that_is_forgotten_during_a_review_leaves_nothing_in_the_cache(hasty, monkeypatch):
    hasty.annotate(documents := corpus.documents())
    real = training.train

    def watched(*args, **options):
        if "start" not in options:  # one of the review's, which then starts over
            monkeypatch.setattr(training, "train", real)
            forget_tasks(hasty.settings, hasty.database, key(), [1])
        return real(*args, **options)

    monkeypatch.setattr(training, "train", watched)
    hasty.train()
    cached = [list(hasty.settings.cache.folder.glob(f"??/{digest(each.text)}-*")) for each in documents[:2]]
    assert [bool(each) for each in cached] == [False, True]


def test_one_who_accepts_everything_is_not_shown_as_the_best(hasty):
    backend = hasty
    backend.annotate([unmark("We flew to {P Rome}.")], first=1000)
    for number in range(1, 81):
        right = unmark(f"We flew to {{P Rome}} and {{P Town{chr(97 + number % 26) * (1 + number // 26)}}}.")
        body = messages.predict([right.text])
        (shown,) = backend.post("/predict", body | {"tasks": [body["tasks"][0] | {"id": number}]})["results"]
        accepted = {"result": shown["result"]} if number % 2 else {}
        backend.send(annotated(number, right, at=number, completed_by=1 + number % 2, **accepted))
    assert backend.status()["work_saved"]["annotators"]["2"]["saved"] == 1
    backend.train()
    status = backend.status()
    assert (status["work_saved"]["annotators"]["2"]["saved"], status["work_saved"]["saved"]) == (None, 0.5)
    assert "Annotator 2 seems to accept suggestions without reading them" in status["messages"][-1]


def test_quality_and_the_scorers_rows_come_from_the_readings(reviewed):
    quality = reviewed.status()["quality"]
    low, high = quality["f1_interval"]
    assert 0.5 < low <= quality["f1"] <= high and {"Place", "Organisation"} <= quality["labels"].keys()
    assert quality["notes"] == ["No open task could be read, so the figures are for texts like the annotated ones"]
    assert "of the suggestions are right" in command(reviewed, "status")
    with reviewed.database.read() as session:
        rows = latest_rows(session, session.get(ProjectRow, key()))
    assert "1" in rows and "2" not in rows  # which is the careless annotator's


def test_quality_is_measured_again_for_another_threshold(reviewed):
    before = reviewed.status()["quality"]
    reviewed.set_options(threshold=0.9)
    assert "settings have changed" in review(reviewed)["message"]
    reviewed.work()
    assert reviewed.status()["quality"]["recall"] < before["recall"] and not review(reviewed)["message"]


def test_accepted_finding_is_put_right_and_listed_no_more(reviewed):
    finding = next(each for each in review(reviewed)["findings"] if each["kind"] == "wrong_label")
    command(reviewed, "decide", "--accept", finding["id"])
    spans = [(each["start"], each["end"], each["label"]) for each in exported(reviewed, finding["task"])["spans"]]
    assert (finding["start"], finding["end"], finding["proposed"]["label"]) in spans
    assert (finding["start"], finding["end"], finding["label"]) not in spans
    assert finding["id"] not in [each["id"] for each in review(reviewed)["findings"]]


def test_careless_work_is_still_mended_where_a_decision_has_changed_it(reviewed):
    def mended():
        with reviewed.database.read() as session:
            return reviews.mended(session, key())

    before = mended()
    command(reviewed, "decide", "--phrase", "Museum", "--unmarked")
    reviewed.make_due("review")
    reviewed.runner.run(key(), "review")
    assert mended().keys() == before.keys() and mended() != before
