"""Concepts in a model of its own: in Python, in the commands and in spaCy."""

import json

import pytest

from pyramid_ner import formats
from pyramid_ner.model import Concept, Document, Link, Span, Tagger, evaluate, train
from pyramid_ner.model.linking.documents import Linking
from pyramid_ner.model.linking.vocabulary import Vocabulary
from tests import corpus
from tests.commands import invoke

TOWNS = [Concept("T1", "Paris", alt_ids=("OLD1",)), Concept("T2", "Oslo"), Concept("T3", "The eternal city")]


def linked(text, words, concept, label="Place"):
    span = Span(text.index(words), text.index(words) + len(words), label)
    return Document(text, (span,), links=(Link(span, concept),))


ROME, PARIS = linked("It rained in Rome.", "Rome", "T3"), linked("It rained in Paris.", "Paris", "OLD1")


@pytest.fixture
def linking_folder(model_folder, tmp_path):
    tagger = Tagger.load(model_folder, "cpu")
    tagger.set_linking(Linking.trained([ROME], Vocabulary.build(TOWNS)))
    tagger.save(tmp_path / "linking")
    return tmp_path / "linking"


def test_saved_model_links_by_names_and_by_what_it_learned_and_an_alt_id_counts(linking_folder):
    tagger = Tagger.load(linking_folder, "cpu")
    found = tagger.annotate([ROME.text, PARIS.text])
    assert [(link.concept, link.name) for each in found for link in each.links] == [
        ("T3", "The eternal city"),
        ("T1", "Paris"),
    ]
    assert evaluate(tagger, [ROME, PARIS]).concepts.f1 == 1


def test_only_labels_that_were_linked_get_concepts():
    linking = Linking.trained([ROME], Vocabulary.build(TOWNS))
    assert [each.span.label for each in linking.links("Paris", [Span(0, 5, "Person"), Span(0, 5, "Place")])] == [
        "Place"
    ]


def test_commands_score_and_predict_concepts(linking_folder, tmp_path):
    formats.write([ROME, PARIS, linked("It rained in Oslo.", "Oslo", "T1")], path := tmp_path / "test.jsonl", "jsonl")
    scores = json.loads(invoke("evaluate", linking_folder, path, "--json").stdout)["concepts"]
    assert scores["accuracy"] == scores["f1"] == pytest.approx(2 / 3)
    said = invoke("evaluate", linking_folder, path).stdout.splitlines()
    assert said[-1] == "Given the right span, the first concept is right for 66.7%."
    lines = invoke("predict", linking_folder, path).stdout.splitlines()
    assert [json.loads(line)["spans"][0]["concept"] for line in lines] == ["T3", "T1", "T2"]


@pytest.mark.usefixtures("briefly")
def test_train_takes_a_vocabulary_and_a_continued_model_keeps_it(preset_file, tmp_path):
    (tmp_path / "towns.csv").write_text("id,name\nT1,Paris\nT3,The eternal city\n")
    formats.write([*corpus.documents()[:5], ROME, PARIS], path := tmp_path / "train.jsonl", "jsonl")
    flags = "--out", (folder := tmp_path / "model"), "--preset", preset_file, "--vocabulary", tmp_path / "towns.csv"
    assert "1 of 2 concepts are not in the vocabulary, such as 'OLD1'" in invoke("train", path, *flags).stderr
    train(corpus.documents()[:5], start_from=Tagger.load(folder, "cpu"), device="cpu").save(folder)
    assert Tagger.load(folder, "cpu").linking.links(ROME.text, ROME.spans) == list(ROME.links)
    assert sorted(each.name for each in folder.iterdir()) == ["concepts", "model.json", "weights.safetensors"]


def test_spacy_spans_have_their_concepts(linking_folder):
    spacy = pytest.importorskip("spacy")
    import pyramid_ner.model.spacy_component  # noqa: F401

    nlp = spacy.blank("en")
    nlp.add_pipe("pyramid_ner", config={"model": str(linking_folder), "device": "cpu"})
    doc = nlp(ROME.text)
    assert [span.kb_id_ for span in doc.spans["sc"]] == ["T3"]
