"""`connect`, between a real Label Studio and a `serve` that demands credentials."""

import pytest

from demo import servers
from demo.project import create_project
from pyramid_ner.backend.labelstudio.disconnect import disconnect
from tests import corpus, messages
from tests.commands import WITHOUT_REVIEWS, invoke, output, refusal, refused, settled

pytestmark = pytest.mark.label_studio

AUTH = ("team", "s3cret")
CREDENTIALS = {"BASIC_AUTH_USER": AUTH[0], "BASIC_AUTH_PASS": AUTH[1]}


@pytest.fixture(scope="module")
def server(tmp_path_factory, preset_file):
    """It has no token, so whatever it learns came by webhook."""
    folder, variables = tmp_path_factory.mktemp("connect") / "data", CREDENTIALS | WITHOUT_REVIEWS
    with servers.backend(folder, servers.free_port(), ["--preset", str(preset_file)], variables) as server:
        yield server.wait_until_up()


@pytest.fixture
def project(studio):
    return create_project(studio, "Connect", corpus.documents(), labelled=0)


@pytest.fixture
def arguments(site, personal_token, project, server):
    return ["connect", "--url", site.url, "--token", personal_token, "--project", project, "--backend-url", server.url]


def set_up(studio, project):
    (backend,) = studio.request("GET", "/api/ml/", params={"project": project})
    (hook,) = studio.request("GET", "/api/webhooks/", params={"project": project})
    return backend["id"], hook, studio.request("GET", f"/api/projects/{project}/")["model_version"]


def test_connect_sets_up_the_whole_loop_and_twice_changes_nothing(arguments, studio, project, server):
    printed = output(*arguments, env=CREDENTIALS)
    assert printed.count("To undo:") == 4 and AUTH[1] not in printed
    before = set_up(studio, project)
    assert "nothing changed" in output(*arguments, env=CREDENTIALS)
    assert "set BASIC_AUTH_USER" in refusal(*arguments, env=CREDENTIALS | {"BASIC_AUTH_PASS": "mistyped"})
    assert set_up(studio, project) == before

    (tasks,) = studio.tasks(project)
    for task, document in zip(tasks[1:], corpus.documents()[1:], strict=True):
        result = [messages.region(span.start, span.end, span.label) for span in document.spans]
        studio.request("POST", f"/api/tasks/{task.id}/annotations/", json={"result": result})
    assert settled(server.url, studio.project(project).key, auth=AUTH)["annotations"] == 30
    (prediction,) = studio.request("GET", f"/api/projects/{project}/next/")["predictions"]
    assert messages.suggested(prediction) == {("Bank of Paris", "Organisation"), ("Paris", "Place")}


def test_connect_mends_a_set_up_made_by_hand_over_imported_predictions(arguments, studio, project, server):
    (tasks,) = studio.tasks(project)
    studio.request("POST", "/api/predictions/", json={"task": tasks[0].id, "result": [], "model_version": "old"})
    studio.request("PATCH", f"/api/projects/{project}/", json={"model_version": "old"})
    by_hand = {"auth_method": "BASIC_AUTH", "basic_auth_user": AUTH[0], "basic_auth_pass": AUTH[1], "title": "mine"}
    studio.request("POST", "/api/ml/", json=by_hand | {"project": project, "url": server.url + "/"})
    assert "set BASIC_AUTH_USER" in refused(*arguments)
    printed = invoke(*arguments, env=CREDENTIALS).stdout
    assert "Changed headers" in printed and "select 'old' again" in printed and "Added" not in printed
    _, hook, model_version = set_up(studio, project)
    assert (hook["headers"], model_version) == ({"Authorization": "Basic dGVhbTpzM2NyZXQ="}, "mine")

    elsewhere = f"http://127.0.0.1:{servers.free_port()}"
    assert "already has the model 'mine'" in refused(*arguments, "--backend-url", elsewhere)

    list(disconnect(studio, project, server.url, AUTH))
    _, hook, model_version = set_up(studio, project)
    assert (hook["headers"], model_version) == ({}, "old")


def test_reading_a_project_does_not_make_it_predict(arguments, studio, project):
    invoke(*arguments, env=CREDENTIALS)
    studio.request("PATCH", f"/api/projects/{project}/", json={"evaluate_predictions_automatically": True})
    assert len(next(studio.tasks(project))) == 31
    assert studio.request("GET", "/api/predictions/", params={"project": project}) == []


def test_connect_adds_a_missing_webhook(arguments, studio, project):
    invoke(*arguments, env=CREDENTIALS)
    _, hook, _ = set_up(studio, project)
    studio.request("DELETE", f"/api/webhooks/{hook['id']}/")
    assert invoke(*arguments, env=CREDENTIALS).stdout.count("To undo:") == 1
    assert set_up(studio, project)[1]["headers"] == hook["headers"]


def test_failed_connect_names_the_cause_and_changes_nothing(arguments, studio, project, server):
    nobody = f"http://127.0.0.1:{servers.free_port()}"
    assert "set BASIC_AUTH_USER and BASIC_AUTH_PASS" in refused(*arguments)
    assert "start `pyramid-ner serve`" in refused(*arguments, "--backend-url", nobody)
    assert "cannot reach Label Studio" in refused(*arguments, "--url", nobody)
    assert "Account & Settings" in refused(*arguments, "--token", "wrong")
    assert "has no project 9999" in refused(*arguments, "--project", 9999)
    studio.request(
        "PATCH", f"/api/projects/{project}/", json={"label_config": '<View><Text name="t" value="$text"/></View>'}
    )
    assert "needs a Labels tag" in refused(*arguments, env=CREDENTIALS)
    assert studio.request("GET", "/api/ml/", params={"project": project}) == []
