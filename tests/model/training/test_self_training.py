import pytest

from pyramid_ner.model import PyramidError, Tagger, train
from pyramid_ner.model.training import self_training
from pyramid_ner.model.training.self_training import label, new_texts
from tests import corpus
from tests.commands import invoke


def test_texts_that_are_known_blank_or_repeated_stay_out():
    assert new_texts(["a  b", " ", "c", "d", "c"], ["a b\n"]) == ["c", "d"]


def test_teachers_label_nested_spans(tagger):
    documents = corpus.documents()[:8]
    labelled = label([tagger, tagger], [each.text for each in documents])
    assert [set(each.spans) for each in labelled] == [set(each.spans) for each in documents]


@pytest.mark.slow
def test_train_learns_from_unlabelled_files_but_not_from_the_dev_texts(tmp_path, preset_file, tagger, monkeypatch):
    taught, others = [], corpus.many(12)
    monkeypatch.setattr(self_training, "label", lambda *given: taught.extend(label(*given)) or taught)
    monkeypatch.setattr(self_training.constants, "TEACHERS", 1)
    (tmp_path / "pool.txt").write_text("".join(each.text + "\n" for each in others))
    files = [corpus.write_jsonl(tmp_path / f"{len(each)}.jsonl", each) for each in (corpus.documents(), others[:2])]
    flags = "--unlabelled", tmp_path / "pool.txt", "--dev", files[1], "--preset", preset_file
    said = invoke("train", files[0], "--out", tmp_path / "model", *flags).stdout
    assert "trained on 94 spans in 31 texts and on 10 unlabelled ones" in " ".join(said.split())
    assert [each.text for each in taught] == [each.text for each in others[2:]] and any(each.spans for each in taught)
    student = Tagger.load(tmp_path / "model")
    assert (student.nesting, student.calibration.tokens) == (tagger.nesting, tagger.calibration.tokens)


def test_what_cannot_be_self_trained_is_refused(tagger):
    with pytest.raises(TypeError, match="list of texts"):
        train(corpus.documents(), unlabelled="One text.")
    with pytest.raises(PyramidError, match="not both"):
        train(corpus.documents(), unlabelled=["One text."], start_from=tagger)
