"""Workers reading a real Label Studio, which has no webhook to them."""

import pytest

from demo import servers
from demo.project import CONFIG, create_project
from pyramid_ner.backend.labelstudio import client
from pyramid_ner.backend.projects import reconcile
from tests import corpus, messages

pytestmark = [pytest.mark.label_studio, pytest.mark.usefixtures("briefly")]

PLACE = [messages.region(0, 3, "Place")]


@pytest.fixture
def project(studio):
    return studio.project(create_project(studio, "Sync", corpus.documents(), labelled=5))


@pytest.fixture
def tasks(studio, project):
    return [task for page in studio.tasks(project.id) for task in page]


@pytest.fixture
def connected(make_backend, site, login, project):
    def connect(token=login.token, key=project.key):
        backend = make_backend(LABEL_STUDIO_URL=site.url, LABEL_STUDIO_API_KEY=token)
        backend.post("/setup", messages.setup() | {"project": key})
        backend.work()
        return backend

    return connect


def start_training(backend, studio, project):
    backend.send({"action": "START_TRAINING", "project": studio.request("GET", f"/api/projects/{project.id}/")})
    backend.work()


@pytest.mark.parametrize("kind", ["legacy", "personal"])
def test_earlier_annotations_are_fetched_with_either_token(
    connected, project, login, personal_token, kind, monkeypatch
):
    monkeypatch.setattr(client, "_PAGE_SIZE", 2)
    status = connected(login.token if kind == "legacy" else personal_token).status(project.key)
    assert (status["annotations"], status["title"], status["state"]) == (5, "Sync", "idle")
    assert not any("fetch" in message for message in status["messages"])


def test_token_that_expires_between_pages_is_renewed(site, personal_token, project, monkeypatch):
    monkeypatch.setattr(client, "_PAGE_SIZE", 20)
    with client.LabelStudio(site.url, personal_token) as studio:
        pages = studio.tasks(project.id)
        first = next(pages)
        studio._authorization = studio._authorization[:-6] + "lapsed"
        assert len(first + next(pages)) == 31


def test_task_deleted_between_pages_hides_no_other(studio, project, tasks, monkeypatch):
    monkeypatch.setattr(client, "_PAGE_SIZE", 20)
    pages = studio.tasks(project.id)
    first = next(pages)
    studio.request("DELETE", f"/api/tasks/{tasks[0].id}/")
    assert [task.id for task in first + next(pages)] == [task.id for task in tasks]


@pytest.mark.parametrize("token", ["wrong", "wrong.personal.token"])
def test_wrong_token_says_where_to_get_one_and_loses_nothing(connected, project, token):
    connected()
    backend = connected(token)
    reconcile.sweep(backend.database, worker_started=True)
    backend.work()
    assert "Account & Settings" in backend.status(project.key)["messages"][0]
    assert backend.status(project.key)["annotations"] == 5


def test_project_of_another_installation_is_not_read(connected, project):
    status = connected(key=f"{project.id}.1").status(f"{project.id}.1")
    assert (status["annotations"], "another project" in status["messages"][0]) == (0, True)


def test_next_training_has_twenty_missed_annotations(connected, studio, project, tasks):
    backend = connected()
    for task in tasks[5:25]:
        studio.request("POST", f"/api/tasks/{task.id}/annotations/", json={"result": PLACE})
    start_training(backend, studio, project)
    status = backend.status(project.key)
    assert (status["annotations"], status["model_version"], status["state"]) == (25, "v1", "idle")


def test_first_model_follows_one_reading_and_later_ones_read_again(connected, studio, monkeypatch):
    project = studio.project(create_project(studio, "Imported", corpus.documents(), labelled=20))
    read, readings = client.LabelStudio.tasks, []
    monkeypatch.setattr(client.LabelStudio, "tasks", lambda *given: readings.append(given) or read(*given))
    backend = connected(key=project.key)
    backend.make_due("train", project.key)
    backend.work()
    assert (backend.status(project.key)["model_version"], len(readings)) == ("v1", 1)
    backend.make_due("train", project.key)
    backend.work()
    assert len(readings) == 2


def test_periodic_sync_follows_missed_changes(connected, studio, project, tasks, clock):
    backend = connected()
    studio.request("PATCH", f"/api/annotations/{tasks[0].annotations[0].id}/", json={"result": PLACE})
    studio.request("DELETE", f"/api/annotations/{tasks[1].annotations[0].id}/")
    studio.request("POST", f"/api/tasks/{tasks[9].id}/annotations/", json={"result": PLACE, "was_cancelled": True})
    studio.request("DELETE", f"/api/tasks/{tasks[2].id}/")
    studio.request("PATCH", f"/api/tasks/{tasks[3].id}/", json={"data": {"text": "Edited"}})
    clock(61)
    backend.work()
    stored = backend.stored(project.key)
    assert [task.data for task in stored] == [tasks[0].data, tasks[2].data, {"text": "Edited"}, tasks[4].data]
    assert stored[0].submissions[0].result == PLACE
    clock(15 * 60)  # only a full read shows the deleted task
    backend.work()
    assert [task.data for task in backend.stored(project.key)] == [tasks[0].data, {"text": "Edited"}, tasks[4].data]


def test_missed_config_change_is_followed(connected, studio, project, clock):
    backend = connected()
    config = CONFIG.replace("<Text ", "<Image ")
    studio.request("PATCH", f"/api/projects/{project.id}/", json={"label_config": config})
    clock(61)
    backend.work()
    assert "it labels the Image tag" in backend.status(project.key)["messages"][0]


def test_annotations_made_from_predictions_are_fetched_but_not_trained_on(connected, studio, project, tasks):
    for task in tasks[10:12]:
        studio.request("POST", "/api/predictions/", json={"task": task.id, "result": PLACE, "model_version": "old"})
    action = {"selectedItems": {"all": True, "excluded": []}, "model_version": "old"}
    params = {"id": "predictions_to_annotations", "project": project.id}
    assert "Created 2" in studio.request("POST", "/api/dm/actions", params=params, json=action)["detail"]
    backend = connected()
    assert backend.status(project.key)["annotations"] == 5

    (copy,) = studio.request("GET", f"/api/tasks/{tasks[10].id}/annotations/")
    studio.request("PATCH", f"/api/annotations/{copy['id']}/", json={"result": PLACE})
    start_training(backend, studio, project)
    assert backend.status(project.key)["annotations"] == 6


def test_annotation_that_arrives_during_a_sync_is_not_taken_for_deleted(connected, studio, project, tasks, monkeypatch):
    backend, read = connected(), client.LabelStudio.tasks

    def read_then_hear_of_more(self, *args):
        pages = list(read(self, *args))
        about = studio.request("GET", f"/api/projects/{project.id}/")
        for number, task in ((90_001, tasks[7].id), (90_002, 90_002)):
            backend.send(messages.annotated(number, corpus.documents()[7], task=task) | {"project": about})
        return pages

    monkeypatch.setattr(client.LabelStudio, "tasks", read_then_hear_of_more)
    start_training(backend, studio, project)
    assert backend.status(project.key)["annotations"] == 7


def test_what_one_listing_lacked_comes_back_with_the_next(connected, studio, project, monkeypatch):
    backend = connected()
    with monkeypatch.context() as patch:
        patch.setattr(client.LabelStudio, "tasks", lambda *_: [])
        start_training(backend, studio, project)
    assert backend.stored(project.key) == []
    start_training(backend, studio, project)
    assert len(backend.stored(project.key)) == 5


def test_local_label_studio_is_not_called_through_a_proxy(connected, project, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{servers.free_port()}")
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    assert connected().status(project.key)["annotations"] == 5
