"""The name by which Label Studio knows our suggestions, and the changes that must or must not reach them."""

import pytest

from demo.project import CONFIG, unmark
from pyramid_ner.backend.projects import versions
from pyramid_ner.backend.projects.events import lock_project
from pyramid_ner.backend.store.tables import ProjectRow
from pyramid_ner.model import constants
from pyramid_ner.model.suggest.phrase_list import PhraseList
from pyramid_ner.model.text.phrases import TokenizedText
from tests import corpus, messages
from tests.messages import annotated, event, key, suggested

ROME, AS_EVENT, PLAIN = unmark("See {P Rome}"), unmark("See {E Rome}"), unmark("See Rome")
RENAMED = CONFIG.replace('"Event"', '"Happening"')


def name(backend, config=CONFIG):
    told = backend.post("/setup", messages.setup(config=config))["model_version"]
    assert backend.predict(["Rome"], config=config)[0]["model_version"] == told
    return told


def stored_config(backend):
    with backend.database.read() as session:
        return session.get(ProjectRow, key()).label_config


def test_name_changes_with_everything_that_may_change_a_suggestion(trained):
    names = [name(trained)]
    for change in (
        lambda: trained.annotate([ROME], first=99),
        lambda: trained.annotate([AS_EVENT], first=99, at=1),
        lambda: trained.send(event("ANNOTATIONS_DELETED", annotations=[{"id": 99}])),
        lambda: trained.set_options(threshold=0.9),
        lambda: trained.set_options(hide_labels=["Place"]),
        lambda: trained.set_options(leave_out_annotators=[5]),
        lambda: trained.list_phrases({"Oslo": ["Place"]}),
    ):
        change()
        names.append(name(trained))
    names.append(name(trained, RENAMED))
    assert names[0] == "v1" and len(set(names)) == len(names) and all(each.startswith("v1-") for each in names[1:])
    assert (trained.status()["model_version"], trained.http.get("/versions").json["versions"]) == ("v1", ["v1", "v0"])


def test_name_stays_through_all_that_cannot_change_a_suggestion(trained, make_backend):
    trained.annotate([ROME], first=99)
    before = name(trained)
    trained.annotate([ROME], first=99, at=1)
    trained.annotate([ROME], first=100, was_cancelled=True)
    trained.send(event("TASKS_CREATED", tasks=[{"id": 200}]), event("TASKS_DELETED", tasks=[{"id": 200}]))
    trained.set_options(retrain_every=9, ranking=False, preset="fast")
    assert name(trained, CONFIG.replace("17px", "18px")) == name(make_backend()) == before


def test_empty_suggestion_from_before_the_first_annotation_is_asked_for_again(backend):
    backend.set_options(threshold=0.4)
    assert name(backend) == "v0"
    backend.annotate([ROME])
    assert name(backend).startswith("v0-")


@pytest.mark.usefixtures("briefly")
def test_name_after_a_rollback_is_not_the_one_that_stale_rows_bear(trained):
    trained.annotate([AS_EVENT], first=99)
    trained.train()
    assert name(trained) == "v2"
    with trained.database.write() as session:
        versions.roll_back(session, lock_project(session, key()), 1)
    assert name(trained).startswith("v1-")


def test_update_that_only_breaks_a_tie_the_other_way_is_a_change(trained, clock):
    trained.send(annotated(91, ROME, task=90, at=1), annotated(92, AS_EVENT, task=90, at=2, completed_by=2))
    clock(4)
    trained.work()
    assert trained.documents()[-1] == AS_EVENT
    trained.send(annotated(91, ROME, "ANNOTATION_UPDATED", task=90, at=3))
    assert (suggested(trained.predict([ROME.text])[0]), trained.status()["state"]) == ({("Rome", "Place")}, "queued")


@pytest.mark.parametrize("heard_before", [True, False])
def test_late_webhook_does_not_bring_back_an_older_config(backend, heard_before):
    if heard_before:
        backend.send(event("PROJECT_UPDATED", config_at=1))
    name(backend, RENAMED)
    backend.send(annotated(1, ROME) | {"project": event("", config_at=1)["project"]})
    backend.send(event("PROJECT_UPDATED", config_at=1))
    assert (stored_config(backend), backend.documents()[0].spans) == (RENAMED, ROME.spans)
    backend.send(event("PROJECT_UPDATED", config_at=2))
    assert stored_config(backend) == CONFIG


def test_web_process_that_keeps_up_suggests_what_a_new_one_does(backend, make_backend, monkeypatch):
    monkeypatch.setattr(constants, "MEMORY_CHARACTERS", 700)
    documents, texts = corpus.many(30), [each.text for each in corpus.many(12, 1)]
    events = [annotated(number, each, at=number) for number, each in enumerate(documents, 1)]
    events[20:20] = [
        annotated(2, unmark(documents[1].text), at=20.5),
        event("TASKS_DELETED", tasks=[{"id": 19}, {"id": 20}]),
        annotated(40, unmark(documents[17].text), task=18, at=20.6, completed_by=2),
        event("ANNOTATIONS_DELETED", annotations=[{"id": 40}]),
        annotated(41, documents[29], at=0.5),
    ]
    for index, each in enumerate(events):
        backend.send(each)
        answer = backend.predict(texts)
        if 19 < index < 27:
            assert answer == make_backend().predict(texts)


def test_predict_after_an_annotation_reads_that_task_alone(trained, monkeypatch):
    trained.list_phrases({"Oslo": ["Place"]})
    trained.predict(["Oslo"])
    read, real = [], TokenizedText.__init__
    monkeypatch.setattr(
        TokenizedText, "__init__", lambda self, text, *rest: read.append(text) or real(self, text, *rest)
    )
    monkeypatch.setattr(PhraseList, "__init__", None)
    trained.annotate([unmark("Only {P Bern}")], first=99, at=5)
    assert suggested(trained.predict(["Bern"])[0]) == {("Bern", "Place")}
    assert set(read) == {"Only Bern", "Bern"}


@pytest.mark.slow
def test_memory_follows_the_trainers_verdict_on_what_looks_random(backend, monkeypatch):
    """The memory's own window holds too little careful work to tell."""
    monkeypatch.setattr(constants, "MEMORY_CHARACTERS", 1500)
    documents = corpus.many(160)
    for number, each in enumerate([*documents[:120], *corpus.with_random_labels(documents[120:])], 1):
        backend.send(annotated(number, each, at=number))
    backend.train()
    assert any("look random" in message for message in backend.status()["messages"])
    found = backend.predict([each.text for each in documents[-10:]])
    assert [suggested(each) for each in found] == [corpus.phrases(each.text, each.spans) for each in documents[-10:]]
