"""Concepts and choices in the formats that are written; and PubTator, BioC and GLiNER."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from pyramid_ner import formats
from pyramid_ner.model.text import Choice, Document, Link, Relation, Span
from tests.commands import invoke
from tests.needs import shared

pytestmark = pytest.mark.usefixtures("save")  # which changes to an empty folder

DRUG, ILL, KIND = Span(0, 6, "Drug"), Span(16, 25, "Ill"), Span(21, 25, "Kind")
PLAIN = Document("Tolvin. It ends late gout.", (DRUG, ILL, KIND))
LINKED = PLAIN.with_details([Link(DRUG, "MESH:C1"), Link(KIND, "D2")])
RELATED = PLAIN.with_details([Relation(DRUG, ILL, "treats"), Relation(KIND, DRUG)])
WITH_CONCEPTS = ["brat", "pubtator", "bioc", "spacy"]


def written(documents, format_):
    formats.write(documents, "out", format_)
    return formats.read("out")


def converted(save, document, *arguments):
    formats.write([document], path := save("in.jsonl", ""), "jsonl")
    return invoke("convert", path, "--to", *arguments)


@pytest.mark.parametrize("format_", WITH_CONCEPTS)
def test_concepts_are_read_back(format_, recwarn):
    odd = PLAIN.with_details([Link(DRUG, "concept:1"), Link(ILL, "p|SUB|<R>"), Link(KIND, "http://kb.example/Q5")])
    assert written([LINKED, odd, Document("None")], format_) == [LINKED, odd, Document("None")]
    assert not [each for each in recwarn if each.category is UserWarning]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("format_", WITH_CONCEPTS)
def test_real_abstracts_keep_their_concepts(format_):
    documents = [replace(each, text=each.text.rstrip()) for each in formats.read(shared("corpora/ncbi/dev.jsonl"))[:20]]
    assert all(each.links for each in documents) and written(documents, format_) == documents


@pytest.mark.parametrize("format_", ["bioc", "gliner"])
def test_relations_are_read_back(format_, recwarn):
    assert written([RELATED, PLAIN], format_) == [RELATED, PLAIN] and not recwarn


@pytest.mark.parametrize("format_", ["conll", "hugging-face", "dygie", "gliner", *WITH_CONCEPTS])
def test_concepts_and_choices_that_a_format_cannot_hold_are_counted(save, format_):
    document = LINKED.with_details([*LINKED.links, Choice("intent", "Ask")])
    warnings = converted(save, document, format_, "--out", "out").stderr
    assert ("2 spans written without `concept`" in warnings) == (format_ not in WITH_CONCEPTS)
    assert ("1 text written without `choices`" in warnings) == (format_ != "spacy")


def test_spacy_has_each_category_on_each_text_that_was_asked_about_it():
    import spacy

    chosen = PLAIN.with_details([Choice("intent", "Ask"), Choice("cats", "news"), Choice("cats", "a=b")])
    assert written([chosen, LINKED], "spacy") == [chosen, LINKED]
    with pytest.warns(UserWarning, match="unknown_details"):
        formats.write([chosen, replace(LINKED, unasked=frozenset({"choice: cats = news"}))], "out", "spacy")
    _, doc = spacy.tokens.DocBin().from_disk("out").get_docs(spacy.vocab.Vocab())
    assert doc.cats == {"intent=Ask": 0, "cats=a=b": 0} and doc.ents[0].kb_id_ == "MESH:C1"


def test_brat_names_a_source_before_each_id(save):
    done = converted(save, LINKED.with_details([*LINKED.links, Link(ILL, "as typed")]), "brat", "--out", "out")
    assert Path("out/000001.ann").read_text().splitlines()[3:] == [
        "N1\tReference T1 MESH:C1\tTolvin",
        "N2\tReference T2 concept:as_typed\tlate gout",
        "N3\tReference T3 concept:D2\tgout",
    ]
    assert "1 concept written with _ for each space" in done.stderr


def test_pubtator_has_the_first_sentence_as_the_title(save):
    done = converted(save, replace(LINKED, text="Tolvin. It\nends late\tgout."), "pubtator")
    assert done.stdout == (
        "1|t|Tolvin.\n1|a|It ends late gout.\n1\t0\t6\tTolvin\tDrug\tMESH:C1\n"
        "1\t16\t25\tlate gout\tIll\t-\n1\t21\t25\tgout\tKind\tD2\n\n"
    )
    assert "1 text written with spaces for tabs and line breaks" in done.stderr


def test_pubtator_title_does_not_end_inside_a_span(save):
    done = converted(save, Document("St. Olav", (Span(0, 8, "LOC"),)), "pubtator")
    assert done.stdout.startswith("1|t|St. Olav\n1|a|\n")


@pytest.mark.parametrize(("id_", "kept"), [("PMC7", "PMC7"), (7, "7"), ("a|t|b", "1"), (None, "1")])
@pytest.mark.parametrize("format_", ["pubtator", "bioc"])
def test_text_keeps_an_id_that_is_a_plain_word(save, format_, id_, kept):
    invoke("convert", save("a.json", {"id": id_, "text": "Oslo"}), "--to", format_, "--out", "out")
    assert json.loads(invoke("convert", "out", "--to", "jsonl").stdout) == {"id": kept, "text": "Oslo"}


def test_bioc_keeps_line_breaks_and_blanks_what_xml_cannot_hold():
    with pytest.warns(UserWarning, match="1 text written with spaces for control characters"):
        (document,) = written([Document("a\r\n<b>\x0c\x85c", (Span(8, 9, "X"),))], "bioc")
    assert document == Document("a\r\n<b> \x85c", (Span(8, 9, "X"),))


def test_gliner_has_inclusive_ends_and_relations_by_index(save):
    assert json.loads(converted(save, RELATED, "gliner").stdout) == [
        {
            "tokenized_text": ["Tolvin", ".", "It", "ends", "late", "gout", "."],
            "ner": [[0, 0, "Drug"], [4, 5, "Ill"], [5, 5, "Kind"]],
            "relations": [[0, 1, "treats"], [2, 0, ""]],
            "text": PLAIN.text,
        }
    ]


@pytest.mark.parametrize("format_", ["pubtator", "bioc", "gliner"])
def test_folder_of_a_split_is_read_back(save, format_):
    converted(save, PLAIN, format_, "--split", "100/0/0", "--out", "out")
    assert formats.read("out") == [PLAIN]
