"""`pyramid_ner.model`, as a user's program calls it."""

from dataclasses import replace

import pytest

from demo.project import unmark
from pyramid_ner.model import Document, PyramidError, Span, Tagger, evaluate, train
from tests import corpus
from tests.commands import invoke


def with_times_alone():
    """The corpus as someone marks it who looks only for a new label."""

    def times(text):
        return [Span(at, at + len(word), "Time") for word in ("today", "last week") for at in places(text, word)]

    def places(text, word):
        return [at for at in range(len(text)) if text.startswith(word, at)]

    return [replace(each, spans=times(each.text)) for each in corpus.documents()]


def test_documents_made_by_hand_are_learned_and_what_is_left_out_is_counted(preset_file, tmp_path):
    documents = [Document(each.text, list(each.spans)) for each in corpus.documents()]
    with pytest.warns(UserWarning, match="1 span left out: outside the text"):
        tagger = train(iter([*documents, Document("that", [Span(0, 9, "Place")])]), preset=preset_file, device="cpu")
    tagger.save(str(tmp_path / "model"))
    loaded = Tagger.load(tmp_path / "model")
    assert evaluate(loaded, documents).f1 == 1
    scores = evaluate(loaded, [unmark("We flew to {P Rome} {E last week}.")])
    assert (scores.precision, scores.recall, scores.f1, scores.labels["Event"].recall) == (1, 0.5, 2 / 3, 0)


def test_continued_model_learns_a_new_label_and_keeps_those_that_the_documents_lack(tagger):
    continued = train(with_times_alone(), start_from=tagger, device="cpu")
    text = "The Bank of Oslo opened today."
    assert corpus.phrases(text, continued.predict([text])[0]) == {
        ("Bank of Oslo", "Organisation"),
        ("Oslo", "Place"),
        ("today", "Time"),
    }
    assert tagger.labels == ["Organisation", "Place"]


def test_train_from_continues_a_folder_in_place(tagger, tmp_path):
    tagger.save(folder := tmp_path / "model")
    file = corpus.write_jsonl(tmp_path / "times.jsonl", with_times_alone())
    with pytest.raises(PyramidError, match="--preset or --from, not both"):
        invoke("train", file, "--from", folder, "--out", folder, "--preset", "fast")
    with pytest.raises(PyramidError, match="nowhere is not a model folder"):
        invoke("train", file, "--from", "nowhere", "--out", tmp_path / "other")
    told = invoke("train", file, "--from", folder, "--out", folder).stderr
    assert "New labels: Time." in told and "no span of Organisation, Place" in told
    continued = Tagger.load(folder)
    assert evaluate(continued, with_times_alone()).recall == evaluate(continued, corpus.documents()).recall == 1


def test_wrong_arguments_are_named(tagger):
    with pytest.raises(TypeError, match="not a path"):
        train("train.jsonl")
    with pytest.raises(TypeError, match="item 1 must be a Document"):
        evaluate(tagger, [Document("Rome"), Document("Rome", [(0, 4, "Place")])])
    with pytest.raises(PyramidError, match="no documents"):
        evaluate(tagger, [])
    with pytest.raises(PyramidError, match="no labelled spans"):
        train([Document("We flew to Rome last week.")], start_from=tagger)
    with pytest.raises(PyramidError, match="not both"):
        train(corpus.documents(), "fast", start_from=tagger)
