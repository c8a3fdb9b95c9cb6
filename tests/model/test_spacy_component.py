import pickle
import shutil
from types import SimpleNamespace

import pytest
import spacy
from spacy.tokens import Doc

import pyramid_ner.model.spacy_component  # noqa: F401 (the installed package's test covers the entry point)
from pyramid_ner.model import PyramidError, Span
from tests import corpus

TEXTS = [*(each.text for each in corpus.documents()), "", " \n", "We  flew to Rome2 last week.\n"]


def pipeline(folder, **config):
    nlp = spacy.blank("en")
    nlp.add_pipe("pyramid_ner", config={"model": folder and str(folder), "device": "cpu"} | config)
    return nlp


def spans_of(doc, key="sc"):
    return [Span(span.start_char, span.end_char, span.label_) for span in doc.spans[key]]


def finding(*spans):
    """A component whose model finds these spans."""
    component = pipeline(None).get_pipe("pyramid_ner")
    component.tagger = SimpleNamespace(predict=lambda texts: [list(spans) for _ in texts], linking=None)
    return component


def test_component_gives_the_spans_and_scores_of_python(model_folder, tagger):
    nlp, expected = pipeline(model_folder), tagger.predict(TEXTS)
    docs = list(nlp.pipe(TEXTS, batch_size=7))
    assert [*map(spans_of, docs)] == expected and [doc.text for doc in docs] == TEXTS
    assert docs[0].spans["sc"].attrs["scores"] == pytest.approx([span.score for span in expected[0]], abs=1e-3)
    assert spans_of(Doc(nlp.vocab).from_bytes(docs[0].to_bytes())) == expected[0]
    assert spans_of(pickle.loads(pickle.dumps(nlp))(TEXTS[0])) == expected[0]
    assert nlp.pipe_labels == {"pyramid_ner": ["Organisation", "Place"]}


def test_saved_pipeline_needs_no_other_folder(model_folder, tagger, tmp_path):
    nlp = pipeline(shutil.copytree(model_folder, tmp_path / "model"), spans_key="nested")
    nlp.to_disk(tmp_path / "saved")
    spacy.load(tmp_path / "saved").to_disk(tmp_path / "saved")
    shutil.rmtree(tmp_path / "model")
    loaded = spacy.load((tmp_path / "saved").rename(tmp_path / "moved"))
    assert [spans_of(doc, "nested") for doc in loaded.pipe(TEXTS)] == tagger.predict(TEXTS)
    assert all(
        name.startswith(str(tmp_path / "moved")) for name in loaded.get_pipe("pyramid_ner").tagger.encoders.parts
    )


def test_token_is_split_at_a_spans_edge_and_other_annotations_stay_in_place():
    words, spans = ["Take", "50mg", "Go", "IL2x"], [Span(5, 7, "Dose"), Span(13, 16, "Gene"), Span(15, 16, "Number")]
    given = {"tags": list("ABCD"), "ents": ["O", "B-Amount", "B-Verb", "O"], "sent_starts": [True, False, True, False]}
    doc = Doc(spacy.blank("en").vocab, words, morphs=["", "Number=Sing", "Mood=Imp", ""], **given)
    doc.spans["earlier"] = [doc.char_span(10, 17, "Order")]
    doc = finding(*spans)(doc)
    assert spans_of(doc) == spans and spans_of(doc, "earlier") == [Span(10, 17, "Order")]
    assert " ".join(f"{token}/{token.tag_}" for token in doc) == "Take/A 50/B mg/B Go/C IL/D 2/D x/D"
    assert str(doc[2].morph) == "Number=Sing"
    assert [(each.text, each.label_) for each in doc.ents] == [("50mg", "Amount"), ("Go", "Verb")]
    assert [each.text for each in (*doc.sents, *doc.spans["earlier"])] == ["Take 50mg", "Go IL2x", "Go IL2x"]

    parsed = finding(*spans)(Doc(doc.vocab, words, heads=[0, 0, 3, 3], deps=["ROOT", "obj", "aux", "ROOT"]))
    assert [token.head.text for token in parsed] == ["Take", "Take", "50", "IL", "IL", "IL", "IL"]
    assert [each.text for each in parsed.sents] == ["Take 50mg", "Go IL2x"]
    assert not finding(*spans)(Doc(doc.vocab, words)).has_annotation("SENT_START")


@pytest.mark.parametrize(("folder", "cause"), [(None, "name a model folder"), ("nowhere", "not a model folder")])
def test_missing_model_is_named(folder, cause):
    with pytest.raises(PyramidError, match=cause):
        pipeline(folder)("Rome")
