"""What an annotator meets in a real Label Studio when things change under them."""

import pytest
from playwright.sync_api import expect

from demo.project import CONFIG, create_project, unmark
from pyramid_ner.backend.labelstudio.client import LabelStudioError
from pyramid_ner.backend.labelstudio.connect import connect
from tests import messages
from tests.browser import draw, shown
from tests.commands import invoke

pytestmark = pytest.mark.label_studio

TEXTS = ["Rome is old, and so is Rome. Oslo is cold, and so is Oslo.", "See Rome.", "Leave Rome."]


@pytest.fixture
def backend(make_backend, site, login):
    return make_backend(LABEL_STUDIO_URL=site.url, LABEL_STUDIO_API_KEY=login.token)


@pytest.fixture
def url(backend):
    with backend.listening() as url:
        yield url


@pytest.fixture
def project(studio):
    return create_project(studio, "Annotating", [*map(unmark, TEXTS)], labelled=0)


@pytest.fixture
def where(site, login, project, url):
    return "--url", site.url, "--token", login.token, "--project", project, "--backend-url", url


def model_of(studio, project):
    (model,) = studio.request("GET", "/api/ml/", params={"project": project})
    return model


def save_model(studio, project, **fields):
    model = model_of(studio, project)
    studio.request("PATCH", f"/api/ml/{model['id']}", json={"url": model["url"], "project": project, **fields})


def annotate(studio, task, text):
    result = [messages.region(span.start, span.end, span.label) for span in unmark(text).spans]
    studio.request("POST", f"/api/tasks/{task}/annotations/", json={"result": result, "lead_time": 1})


def test_task_that_was_already_predicted_follows_corrections_settings_and_renames(studio, project, url):
    def opened():
        """The first task, which stays locked to us."""
        (prediction,) = studio.request("GET", f"/api/projects/{project}/next/")["predictions"]
        return messages.suggested(prediction)

    list(connect(studio, project, url, None, ranked=False))
    _, second, third = (task.id for task in next(studio.tasks(project)))
    assert opened() == set()
    annotate(studio, second, "See {P Rome}.")
    assert opened() == opened() == {("Rome", "Place")}
    annotate(studio, third, "Leave {E Rome}.")  # a change of label, before the first model
    assert opened() == {("Rome", "Event")}
    save_model(studio, project, extra_params='{"hide_labels": ["Event"]}')
    assert opened() == set()
    studio.request(
        "PATCH",
        f"/api/projects/{project}/",
        json={"label_config": CONFIG.replace("</Labels>", '<Label value="Fair"/></Labels>')},
    )
    save_model(studio, project, extra_params='{"label_map": {"Event": "Fair"}}')
    assert opened() == opened() == {("Rome", "Fair")}
    assert len(studio.request("GET", "/api/predictions/", params={"project": project})) == 5  # one for each change


def test_dialog_refuses_a_misspelt_label_and_a_label_that_is_removed_later_breaks_nothing(studio, project, url):
    list(connect(studio, project, url, None))
    with pytest.raises(LabelStudioError, match="the label 'Evnt', which the labeling config lacks"):
        save_model(studio, project, extra_params='{"hide_labels": ["Evnt"]}')
    save_model(studio, project, extra_params='{"hide_labels": ["Event"]}')
    studio.request("PATCH", f"/api/projects/{project}/", json={"label_config": CONFIG.replace('"Event"', '"Fair"')})
    assert model_of(studio, project)["state"] == "CO"


def test_connect_says_that_it_hides_imported_predictions_and_disconnect_undoes_everything(studio, project, where):
    def settings():
        about = studio.request("GET", f"/api/projects/{project}/")
        lists = [studio.request("GET", f"/api/{name}/", params={"project": project}) for name in ("ml", "webhooks")]
        return [about[name] for name in ("sampling", "show_collab_predictions", "model_version")], lists

    theirs = {"task": next(studio.tasks(project))[0].id, "result": [], "model_version": "old"}
    studio.request("POST", "/api/predictions/", json=theirs)
    studio.request("PATCH", f"/api/projects/{project}/", json={"model_version": "old", "sampling": "Uniform sampling"})
    before = settings()
    said = invoke("connect", *where).output
    assert "LABEL_STUDIO_URL" not in said  # the backend has it, though this command does not
    assert "The predictions 'old' are still stored. The editor now shows ours" in said and "select 'old' again" in said
    assert "shows the predictions 'old' again" in invoke("disconnect", *where).stdout
    assert settings() == before == (["Uniform sampling", True, "old"], [[], []])
    assert "nothing changed" in invoke("disconnect", *where).stdout


def test_erased_project_is_not_fetched_again_until_connect_is_run(backend, studio, project, where):
    invoke("connect", *where)
    annotate(studio, next(studio.tasks(project))[1].id, "See {P Rome}.")
    invoke("forget", "--project", project, "--all", "--data-dir", backend.settings.data_dir)
    annotate(studio, next(studio.tasks(project))[2].id, "Leave {P Rome}.")
    studio.request("GET", f"/api/projects/{project}/next/")
    backend.work()
    assert backend.http.get("/api/projects").json == [] and "was erased" in invoke("doctor", *where).stdout
    assert "will now fetch it again" in invoke("connect", *where).stdout
    backend.work()
    assert backend.status(studio.project(project).key)["annotations"] == 2


def test_webhook_that_was_turned_off_is_noticed_and_connect_mends_it(backend, studio, project, where, clock):
    def messages_after_a_sync():
        clock(61)
        backend.work()
        return " ".join(backend.status(studio.project(project).key)["messages"])

    invoke("connect", *where)
    (hook,) = studio.request("GET", "/api/webhooks/", params={"project": project})
    studio.request("PATCH", f"/api/webhooks/{hook['id']}/", json={"is_active": False})
    assert "The webhook is off" in messages_after_a_sync() and "webhook is off" in invoke("doctor", *where).stdout
    invoke("connect", *where)
    assert "webhook" not in messages_after_a_sync()


def test_imported_annotation_loses_to_a_person(backend, studio, project, url):
    imported = {"data": {"text": "Rome"}, "annotations": [{"result": [messages.region(0, 4, "Event")], "lead_time": 3}]}
    studio.request("POST", f"/api/projects/{project}/import", json=[imported])
    list(connect(studio, project, url, None))
    annotate(studio, next(studio.tasks(project))[-1].id, "{P Rome}")
    backend.work()
    assert backend.documents(studio.project(project).key) == [unmark("{P Rome}")]


def test_interactive_mode_repeats_the_span_whose_label_was_changed(studio, project, url, page, site):
    def regions(label, phrase):
        return expect(page.get_by_role("treeitem", name=f"{label} {phrase}"))

    list(connect(studio, project, url, None, ranked=False))
    save_model(studio, project, is_interactive=True)
    page.add_init_script("localStorage.setItem('autoAnnotation', 'true')")
    page.goto(f"{site.url}/projects/{project}/data?labeling=1")
    document = unmark(TEXTS[0])
    draw(page, document, "Rome", "Event", times=2)
    draw(page, document, "Oslo", "Place", times=2)
    page.get_by_role("treeitem", name="Event Rome").first.click()
    page.locator(".lsf-label", has_text="Place").click()
    regions("Place", "Rome").to_have_count(2)
    regions("Place", "Oslo").to_have_count(2)
    regions("Event", "Rome").to_have_count(0)
    assert shown(page, document) == {("Rome", "Place"), ("Oslo", "Place")}
    _, rome, _, oslo = page.locator(".htx-highlight").all()
    expect(rome).to_have_css("background-color", oslo.evaluate("mark => getComputedStyle(mark).backgroundColor"))


@pytest.mark.parametrize("title", ["mine", "pyramid-ner"])
def test_disconnect_keeps_a_model_that_was_added_by_hand(studio, project, url, where, title):
    def settings():
        (hook,) = studio.request("GET", "/api/webhooks/", params={"project": project})
        model, about = model_of(studio, project), studio.project(project)
        return (
            {name: model[name] for name in by_hand},
            hook["id"],
            hook["is_active"],
            about.sampling,
            about.model_version,
        )

    by_hand = {"title": title, "url": url, "description": "Ask Ana", "extra_params": '{"threshold": 0.7}'}
    studio.request("POST", "/api/ml/", json=by_hand | {"project": project})
    studio.request("PATCH", f"/api/webhooks/{settings()[1]}/", json={"is_active": False})
    before = settings()
    invoke("connect", *where)
    assert settings()[2:4] == (True, "Uncertainty sampling")
    for _ in range(2):
        assert f"Kept the model '{title}'" in invoke("disconnect", *where).stdout
        assert settings() == before and before[0] == by_hand


def test_disconnect_restores_the_sampling_after_the_model_was_deleted_by_hand(studio, project, where):
    invoke("connect", *where)
    studio.request("DELETE", f"/api/ml/{model_of(studio, project)['id']}")
    invoke("disconnect", *where)
    assert studio.project(project).sampling == "Sequential sampling"
