"""The test set, tasks served without suggestions, and what the gate compares."""

from collections import Counter
from dataclasses import replace

import pytest

from demo.project import unmark
from pyramid_ner.backend.store import ProjectRow, VersionRow, efforts_of
from pyramid_ner.model import constants, training
from pyramid_ner.model.errors import PyramidError
from pyramid_ner.model.learning import rounds
from pyramid_ner.model.learning.documents import is_held_out
from tests import corpus, messages
from tests.commands import invoke
from tests.messages import annotated, key, suggested

ZORK = unmark("Then {E Zork} left.")


def fix(backend, *arguments):
    return invoke("test-set", *arguments, "--project", 1, "--data-dir", backend.settings.data_dir).stdout


@pytest.fixture
def taught(monkeypatch):
    """The texts of each training, and whether it continued a model."""
    real, calls = training.train, []

    def watched(documents, *args, **options):
        calls.append(({each.text for each in documents}, bool(options["start"])))
        return real(documents, *args, **options)

    monkeypatch.setattr(training, "train", watched)
    return calls


@pytest.mark.slow
def test_test_set_from_a_file_is_scored_and_its_copies_are_unlearned(trained, taught, tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "FROM_SCRATCH_WORDS", 300)  # as a large project, which else only continues
    copy, new = corpus.documents()[1], corpus.many(5)
    assert "test set of 6 texts" in fix(trained, corpus.write_jsonl(tmp_path / "test.jsonl", [copy, *new]))
    trained.train()
    status = trained.status()
    assert [(copy.text in texts, continued) for texts, continued in taught[:1]] == [(False, False)]
    assert not any(copy.text in texts for texts, _ in taught)
    scores = status["versions"][0]["test_scores"]
    assert (status["test_texts"], scores["gold"]) == (6, sum(len(each.spans) for each in (copy, *new)))
    assert scores["f1_interval"][0] < scores["f1"] <= scores["f1_interval"][1] and scores["served"]["f1"] > 0.3
    fix(trained, "--clear")
    trained.train()
    assert copy.text in taught[-1][0] and trained.status()["versions"][0]["test_scores"] is None


@pytest.mark.usefixtures("briefly")
def test_ground_truth_by_a_person_becomes_the_test_set_and_leaves_the_memory(backend):
    backend.send(annotated(1, corpus.documents()[0], ground_truth=True, updated_by=None, lead_time=None))
    with pytest.raises(PyramidError, match="nobody has marked an annotation"):
        fix(backend, "--ground-truth")
    backend.send(annotated(2, ZORK, ground_truth=True))
    assert suggested(backend.predict(["Ask Zork."])[0]) == {("Zork", "Event")}
    assert "test set of 1 task," in fix(backend, "--ground-truth")
    assert suggested(backend.predict(["Ask Zork."])[0]) == set()
    backend.train()
    assert backend.status()["versions"][0]["documents"] == 1
    assert backend.status()["versions"][0]["test_scores"]["gold"] == 1


def test_bad_test_set_is_refused_with_the_cause(backend, tmp_path, monkeypatch):
    backend.annotate([ZORK])
    strange = replace(ZORK, spans=(replace(ZORK.spans[0], label="Alien"),))
    with pytest.raises(PyramidError, match="no label 'Alien'"):
        fix(backend, corpus.write_jsonl(tmp_path / "test.jsonl", [strange]))
    monkeypatch.setattr(constants, "TEST_SET_WORDS", 5)
    with pytest.raises(PyramidError, match="may have 5 words, and this one has 6"):
        fix(backend, corpus.write_jsonl(tmp_path / "test.jsonl", [ZORK] * 2))
    with pytest.raises(PyramidError, match="give either"):
        fix(backend)
    assert backend.status()["test_texts"] == 0


def test_share_of_held_out_tasks_is_served_blind_and_compared_with_what_was_withheld(backend):
    documents = [unmark(f"Then {{E Zork}} left {number} times.") for number in range(400)]
    backend.annotate([ZORK], first=1000)
    backend.set_options(blind_share=0.5)
    answers = backend.predict([each.text for each in documents])
    blind = [number for number, each in enumerate(answers) if not each["result"]]
    assert 12 < len(blind) < 28 and all(is_held_out(documents[number].text) for number in blind)
    backend.send(annotated(blind[0], documents[blind[0]]))
    earlier = [messages.region(5, 9, "Event") | {"origin": "prediction"}]
    backend.send(annotated(blind[1], documents[blind[1]], at=1, result=earlier))
    with backend.database.read() as session:
        efforts = {task: rest for _, task, _, _, *rest in efforts_of(session, key())}
    assert [efforts[number] for number in blind[:2]] == [[{"Event": [1, 0, 0, 0, 0]}, True], [None, False]]
    assert backend.status()["work_saved"]["spans"] == 0


def test_key_of_another_backend_is_ignored_and_a_misspelt_one_is_refused(backend):
    backend.set_options(batch_size=3)
    refused = backend.http.post("/setup", json=messages.setup() | {"extra_params": '{"weight_annotators": false}'})
    assert "did you mean 'weigh_annotators'" in refused.json["error"]


@pytest.mark.slow
def test_gate_judges_what_is_served_and_keeps_the_best_version(backend, monkeypatch):
    backend.annotate(corpus.many(320))
    backend.train()
    real = training.train

    def blind_to_organisations(*args, **options):
        trained = real(*args, **options)
        lost = ["Organisation" in each.labels for each in trained.tagger.classes]
        trained.tagger.network.classify.bias.data[lost] -= 100
        return trained

    monkeypatch.setattr(training, "train", blind_to_organisations)
    backend.set_options(hide_labels=["Organisation"])
    backend.train()
    assert backend.status()["versions"][0]["decision"] == "promoted"  # nobody is shown the difference
    backend.set_options()
    monkeypatch.setattr(training, "train", lambda *_, start, **__: (start.tagger, 0, Counter(), None))  # as it was
    with backend.database.write() as session:
        session.get(ProjectRow, key()).best_version = 1
    backend.train()
    newest = backend.status()["versions"][0]
    assert newest["decision"] == "rejected" and "the best earlier version" in newest["reason"]

    monkeypatch.setattr(rounds, "against_best", lambda *_: (None, False))
    monkeypatch.setattr(constants, "VERSIONS_KEPT", 1)
    backend.train()
    with backend.database.read() as session:
        assert [session.get(VersionRow, (key(), number)).pruned for number in (1, 2)] == [False, True]
