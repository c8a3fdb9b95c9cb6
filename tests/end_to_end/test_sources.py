"""Sources on a real Label Studio."""

import pytest

from benchmarks.stand_in_llm import stand_in
from demo.project import create_project, unmark
from pyramid_ner.backend.labelstudio.connect import connect
from tests import corpus, messages
from tests.commands import invoke

pytestmark = pytest.mark.label_studio


@pytest.fixture
def backend(make_backend, site, login):
    return make_backend(LABEL_STUDIO_URL=site.url, LABEL_STUDIO_API_KEY=login.token)


def test_llm_gives_a_model_and_an_order_before_any_annotation_and_is_asked_ahead(backend, studio, monkeypatch):
    documents = {each.text: each for each in corpus.many(24)}
    project = create_project(studio, "Taught", list(documents.values()), labelled=0)
    with stand_in(lambda text: list(corpus.phrases(text, documents[text].spans))) as llm, backend.listening() as url:
        monkeypatch.setenv("OPENAI_BASE_URL", llm.url)
        list(connect(studio, project, url, None))
        invoke("start-from", "--llm", "m", "--project", project, "--data-dir", backend.settings.data_dir)
        backend.work()
        status, asked = backend.status(studio.project(project).key), len(llm.requests)
        assert (status["model_version"], status["annotations"]) == ("v1", 0) and 20 <= asked <= len(documents)
        task = studio.request("GET", f"/api/projects/{project}/next/")
        (prediction,) = task["predictions"]
        right = documents[task["data"]["text"]]
        assert messages.suggested(prediction) == corpus.phrases(right.text, right.spans) and len(llm.requests) == asked
        assert prediction["result"][0]["meta"]["source"] == "llm, model"
        places = [row["score"] for row in studio.request("GET", "/api/predictions/", params={"task": task["id"]})]
        assert 0.001 in places


def test_predictions_that_were_imported_are_still_suggested_after_connecting(backend, studio):
    project = create_project(studio, "Predicted", [unmark("See Rome.")], labelled=0)
    (task,) = next(studio.tasks(project))
    imported = {"task": task.id, "model_version": "spacy", "result": [messages.region(4, 8, "Place")]}
    studio.request("POST", "/api/predictions/", json=imported)
    with backend.listening() as url:
        list(connect(studio, project, url, None, ranked=False))
        (prediction,) = studio.request("GET", f"/api/projects/{project}/next/")["predictions"]
    assert (messages.suggested(prediction), messages.version(prediction)) == ({("Rome", "Place")}, "v0")
