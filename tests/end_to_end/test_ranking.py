"""The order of a real Label Studio's stream."""

import json
import re
from functools import partial

import pytest
from playwright.sync_api import expect

from demo.project import create_project
from pyramid_ner.backend.labelstudio import stream
from pyramid_ner.backend.labelstudio.connect import connect
from pyramid_ner.backend.labelstudio.disconnect import disconnect
from pyramid_ner.backend.labelstudio.results import Suggestion
from pyramid_ner.backend.store.tables import ProjectRow
from pyramid_ner.model import constants
from pyramid_ner.model.runtime.tagger import Tagger
from pyramid_ner.workers.jobs import rank
from tests import corpus, messages
from tests.browser import submit
from tests.commands import invoke
from tests.end_to_end.annotators import sign_up
from tests.end_to_end.renaming import rename_label, set_extra_params

pytestmark = pytest.mark.label_studio


class Ranked:
    """A connected project with 25 annotated and 65 open tasks, and a first model."""

    def __init__(self, studio, backend, url):
        self.studio, self.backend, self.url = studio, backend, url
        self.id = create_project(studio, "Ranked", corpus.many(90), labelled=25)
        self.key = studio.project(self.id).key
        self.first = next(stream.open_tasks(studio, self.id)).id
        studio.request("POST", "/api/predictions/", json={"task": self.first, "result": [], "model_version": "theirs"})
        list(connect(studio, self.id, url, None))
        self.retrain()

    def retrain(self):
        about = self.studio.request("GET", f"/api/projects/{self.id}/")
        self.backend.send({"action": "START_TRAINING", "project": about})
        self.backend.work()

    @property
    def queue(self):
        with self.backend.database.read() as session:
            return session.get(ProjectRow, self.key).queue

    @property
    def messages(self):
        return self.backend.status(self.key)["messages"]

    def predictions(self):
        return {
            each["id"]: each for each in self.studio.request("GET", "/api/predictions/", params={"project": self.id})
        }


@pytest.fixture
def ranked(make_backend, site, login, studio, monkeypatch):
    monkeypatch.setattr(constants, "QUEUE_TASKS", 15)
    monkeypatch.setattr(constants, "LOW_QUEUE_TASKS", 5)
    backend = make_backend(LABEL_STUDIO_URL=site.url, LABEL_STUDIO_API_KEY=login.token)
    with backend.listening() as url:
        yield Ranked(studio, backend, url)


def test_stream_follows_our_order_across_a_new_ranking_with_live_suggestions(ranked, page, site):
    def served(action):
        with page.expect_response(lambda response: "next_task" in response.url) as response:
            action()
        task = response.value.json()
        expect(page.locator(".lsf-htx-richtext")).to_have_text(task["data"]["text"])
        expect(page.locator(".htx-highlight").first).to_be_visible()
        (prediction,) = task["predictions"]
        return task["id"], messages.version(prediction)

    first, before = ranked.queue, ranked.predictions()
    assert (len(first), ranked.messages) == (constants.QUEUE_TASKS, []) and first != sorted(first)
    page.goto(f"{site.url}/projects/{ranked.id}/data")
    seen = [served(page.get_by_text("Label All Tasks").click), *(served(lambda: submit(page)) for _ in range(3))]
    assert seen == [(task, "v1") for task in first[:4]]

    ranked.retrain()  # while the fourth is open
    second = ranked.queue
    assert second[:10] != first[4:14] and first[3] not in second
    assert [served(lambda: submit(page)) for _ in range(3)] == [(task, "v2") for task in second[:3]]

    status, after = ranked.backend.status(ranked.key), ranked.predictions()
    assert (status["annotations"], status["work_saved"]["saved"]) == (25 + 6, 1)
    assert list(status["work_saved"]["versions"]) == ["v1", "v2"]
    ours = [each for each in after.values() if each["model_version"] == "pyramid-ner"]
    assert len({each["task"] for each in ours}) == len(ours) and all(each["result"] for each in ours)
    assert before.keys() <= after.keys()
    (theirs,) = (each for each in after.values() if each["model_version"] == "theirs")
    assert theirs["updated_at"] == before[theirs["id"]]["updated_at"]


@pytest.mark.long
def test_our_predictions_follow_labels_and_settings_and_disconnect_empties_them(
    ranked, studio, page, site, monkeypatch
):
    def labels():
        """Of our predictions of each task."""
        rows = [row for row in ranked.predictions().values() if row["id"] != theirs["id"]]
        return {row["id"]: {label for _, label in messages.suggested(row)} for row in rows}

    def prefilled(task):
        """In the Data Manager."""
        page.goto(f"{site.url}/projects/{ranked.id}/data?task={task}")
        expect(page.locator(".lsf-htx-richtext")).to_be_visible()
        return page.locator(".htx-highlight")

    monkeypatch.setattr(constants, "FILL_TASKS", 8)  # so that it takes several jobs
    served = studio.request("GET", f"/api/projects/{ranked.id}/next/")  # it leaves the queue, with two rows of ours
    alike = {"task": ranked.first, "result": [messages.region(0, 2, "Place")], "model_version": "v1"}
    theirs = studio.request("POST", "/api/predictions/", json=alike)
    before = labels()
    assert any("Place" in each for each in before.values())

    rename_label(studio, ranked.id, "Place", "Town")
    ranked.backend.work()
    assert not any("Place" in each for each in labels().values())
    set_extra_params(studio, ranked.id, label_map={"Place": "Town"}, hide_labels=["Organisation"])
    ranked.backend.work()
    assert set().union(*labels().values()) == {"Town"} and "Town" in labels()[served["predictions"][0]["id"]]
    expect(prefilled(served["id"]).first).to_have_attribute("data-label", re.compile("Town"))

    real = stream.put_first  # a ranking is under way
    monkeypatch.setattr(
        stream, "put_first", lambda *args: (list(disconnect(studio, ranked.id, ranked.url)), real(*args))
    )
    ranked.backend.make_due("rank", ranked.key)
    ranked.backend.work()
    assert not any(labels().values()) and before.keys() <= labels().keys()
    expect(prefilled(served["id"])).to_have_count(0)
    assert ranked.predictions()[theirs["id"]]["updated_at"] == theirs["updated_at"]

    list(connect(studio, ranked.id, ranked.url, None, ranked=False))
    assert messages.suggested(studio.request("GET", f"/api/projects/{ranked.id}/next/")["predictions"][0])


@pytest.mark.usefixtures("briefly")
def test_five_annotators_at_once_get_the_five_top_tasks(ranked, site):
    # All hold a task at once, but ask in turn: on SQLite, Label Studio gives requests of one instant the same task.
    queue = ranked.queue
    tasks = [sign_up(site).get(f"/api/projects/{ranked.id}/next/").json() for _ in range(5)]
    assert ([task["id"] for task in tasks], ranked.queue) == (queue[:5], queue[5:])
    assert {task["predictions"][0]["model_version"] for task in tasks} == {"v1"}


@pytest.mark.usefixtures("briefly")
def test_large_pool_takes_turns_and_a_deleted_task_spoils_nothing(ranked, studio, monkeypatch):
    read, put_first = [], stream.put_first
    monkeypatch.setattr(constants, "SAMPLE_WORDS", 50)
    monkeypatch.setattr(rank, "_CHARACTERS_BETWEEN_CLOCK_CHECKS", 1)
    monkeypatch.setattr(stream, "put_first", lambda *args: read.append([task.id for task, _ in args[3]]))
    for _ in range(3):
        ranked.retrain()
    assert all(len(ids) < 12 for ids in read) and len({task for ids in read for task in ids}) > 12

    tasks = list(stream.open_tasks(studio, ranked.id))
    had, lacked = (
        [t for t in tasks if any(p.model_version == "pyramid-ner" for p in t.predictions) is it] for it in (True, False)
    )
    for task in (had[0], lacked[0]):
        studio.request("DELETE", f"/api/tasks/{task.id}/")
    put_first(
        studio, ranked.id, "pyramid-ner", [(task, Suggestion([])) for task in (had[0], *lacked[:2])], lambda: None, had
    )
    assert studio.request("GET", f"/api/projects/{ranked.id}/next/")["id"] == lacked[1].id


def test_ranking_runs_the_network_once_for_each_task_and_predicting_them_needs_none(ranked, studio, monkeypatch):
    read, real = [], Tagger.read
    monkeypatch.setattr(Tagger, "read", lambda self, texts, *rest: read.extend(texts) or real(self, texts, *rest))
    ranked.backend.make_due("rank", key := ranked.key)
    ranked.backend.runner.run(key, "rank")
    texts = {task.id: task.data["text"] for task in stream.open_tasks(studio, ranked.id)}
    assert sorted(read) == sorted(texts.values())
    read.clear()
    tasks = [{"id": task, "data": {"text": texts[task]}} for task in ranked.queue]
    assert all(each["result"] for each in ranked.backend.post("/predict", {"project": key, "tasks": tasks})["results"])
    assert read == []


@pytest.mark.usefixtures("briefly")
def test_forgotten_task_is_not_read_again(ranked):
    first = ranked.queue[0]
    invoke("forget", "--project", ranked.id, "--task", first, "--data-dir", ranked.backend.settings.data_dir)
    ranked.retrain()
    assert ranked.queue and first not in ranked.queue


@pytest.mark.usefixtures("briefly")
def test_nothing_is_written_where_our_order_is_not_in_use(ranked, studio):
    before = {number: each["updated_at"] for number, each in ranked.predictions().items()}
    for change, remark in (
        ({"model_version": "theirs"}, "shows other predictions"),
        ({"model_version": "pyramid-ner", "sampling": "Sequential sampling"}, "has Sequential sampling"),
    ):
        studio.request("PATCH", f"/api/projects/{ranked.id}/", json=change)
        ranked.retrain()
        assert [remark in message for message in ranked.messages] == [True]
    assert {number: each["updated_at"] for number, each in ranked.predictions().items()} == before


def test_tasks_that_a_bulk_request_did_not_reach_stay_live_and_are_filled_in(ranked, studio, monkeypatch, clock):
    ids = ranked.queue[:3]
    with monkeypatch.context() as patch:
        patch.setattr(constants, "ANSWER_SECONDS", -1)
        params = {"id": "retrieve_tasks_predictions", "project": ranked.id}
        studio.request(
            "POST", "/api/dm/actions", params=params, json={"selectedItems": {"all": False, "included": ids}}
        )
    unread = [number for number, each in ranked.predictions().items() if each["model_version"] == "v1-unread"]
    assert len(unread) == 3
    assert messages.suggested(studio.request("GET", f"/api/projects/{ranked.id}/next/")["predictions"][0])
    clock(31)
    ranked.backend.work()
    filled = ranked.predictions()
    unserved = [filled[number] for number in unread if filled[number]["task"] != ids[0]]
    assert [(each["model_version"], bool(each["result"])) for each in unserved] == [("v1", True)] * 2


@pytest.mark.usefixtures("briefly")
def test_data_manager_shows_each_tasks_place_and_sorts_by_it(ranked, studio):
    first = ranked.queue
    ranked.retrain()
    params = {"project": ranked.id, "query": json.dumps({"ordering": ["tasks:predictions_score"]}), "page_size": 100}
    listed = [
        task for task in studio.request("GET", "/api/tasks/", params=params)["tasks"] if task["predictions_score"]
    ]
    assert [(task["id"], task["predictions_score"]) for task in listed[:15]] == [
        (task, place / 1000) for place, task in enumerate(ranked.queue, 1)
    ]
    assert listed[15:] == []
    dropped = {each["task"] for each in ranked.predictions().values() if each["model_version"] == "not in the queue"}
    assert dropped == set(first) - set(ranked.queue)


@pytest.mark.parametrize("state", ["with a model", "rolled back to none"])
@pytest.mark.usefixtures("briefly")
def test_team_that_takes_the_whole_queue_is_not_locked_out(make_backend, site, login, studio, monkeypatch, state):
    monkeypatch.setattr(constants, "QUEUE_TASKS", 2)
    monkeypatch.setattr(constants, "LOW_QUEUE_TASKS", 2)
    backend, team = (
        make_backend(LABEL_STUDIO_URL=site.url, LABEL_STUDIO_API_KEY=login.token),
        [sign_up(site) for _ in range(4)],
    )
    with backend.listening() as url:
        ranked = Ranked(studio, backend, url)
        if state == "rolled back to none":
            invoke("rollback", "--project", ranked.key, "--to", "v0", "--data-dir", backend.settings.data_dir)
        served = set()
        for annotator in team:
            served.add(annotator.get(f"/api/projects/{ranked.id}/next/").raise_for_status().json()["id"])
            backend.work()
    assert len(served) == 4 and len(ranked.queue) == 2 and served.isdisjoint(ranked.queue)


@pytest.mark.usefixtures("briefly")
def test_doctor_names_a_lock_out_and_disconnect_ends_it(make_backend, site, login, studio, monkeypatch):
    monkeypatch.setattr(constants, "QUEUE_TASKS", 1)
    backend = make_backend(LABEL_STUDIO_URL=site.url, LABEL_STUDIO_API_KEY=login.token)
    with backend.listening() as url:
        ranked = Ranked(studio, backend, url)
    first, second = (partial(sign_up(site).get, f"/api/projects/{ranked.id}/next/") for _ in range(2))
    assert [first().status_code, second().status_code] == [200, 404]
    where = "--url", site.url, "--token", login.token, "--project", ranked.id, "--backend-url", url
    assert "is told that there are no more tasks, though 64 more are open" in invoke("doctor", *where).stdout
    assert "Went back to Sequential sampling" in invoke("disconnect", *where).stdout
    assert second().status_code == 200
