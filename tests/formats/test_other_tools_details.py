"""The relations, concepts and choices in other tools' files."""

import pytest

from pyramid_ner.formats import files
from pyramid_ner.model import PyramidError
from tests.formats.test_other_tools_files import remarks

TEXT, TOKENS = "Ada Berg left Oslo", ["Ada", "Berg", "left", "Oslo"]
LEFT = "Ada Berg", "left", "Oslo"
NOT_ON_SPANS = "left out: not on spans that were read"


def facts(document):
    def words(span):
        return document.text[span.start : span.end]

    relations = {(words(each.head), each.label, words(each.tail)) for each in document.relations}
    choices = {f"{each.name}: {each.value}" for each in document.choices}
    return relations | choices | {(words(each.span), each.concept) for each in document.links}


@pytest.fixture
def details(report):
    return lambda path, **hints: [facts(each.document) for each in files.read([path], report, files.Hints(**hints))]


SPERT = {
    "tokens": TOKENS,
    "entities": [{"type": "LOC", "start": 3, "end": 4}, {"type": "PER", "start": 0, "end": 2}],
    "relations": [{"type": "left", "head": 1, "tail": 0}],
}
TAGGED = {
    "tokens": TOKENS,
    "tags": ["B-PER", "L-PER", "O", "U-LOC"],
    "relations": [{"type": "left", "head": 0, "tail": 1}],
}
GLINER = {"tokenized_text": TOKENS, "ner": [[3, 3, "LOC"], [0, 1, "PER"]], "relations": [[1, 0, "left"]]}
DOCCANO = {
    "text": TEXT,
    "entities": [
        {"id": 7, "label": "LOC", "start_offset": 14, "end_offset": 18},
        {"id": 0, "label": "PER", "start_offset": 0, "end_offset": 8},
    ],
    "relations": [{"id": 1, "from_id": 0, "to_id": 7, "type": "left"}],
}
ADA, OSLO = {"start": 0, "end": 8, "label": "PER"}, {"start": 14, "end": 18, "label": "LOC"}
PRODIGY = {
    "text": TEXT,
    "spans": [ADA, OSLO],
    "relations": [{"head": 1, "child": 3, "head_span": ADA, "child_span": OSLO, "label": "left", "color": "#fff"}],
    "answer": "accept",
}
PYRAMID = SPERT | {"entities": [{"entity_type": "LOC", "span": [3, 4]}, {"entity_type": "PER", "span": [0, 2]}]}


@pytest.mark.parametrize("row", [SPERT, SPERT | {"tags": TAGGED["tags"]}, TAGGED, GLINER, DOCCANO, PRODIGY, PYRAMID])
def test_relation_joins_the_spans_that_its_tool_means(save, read, details, report, row):
    assert read(path := save("a.json", [row])) == [(TEXT, [("Ada Berg", "PER"), ("Oslo", "LOC")])]
    assert details(path) == [{LEFT}] and not report.warnings


@pytest.mark.parametrize(
    ("row", "relation"),
    [
        (SPERT, {"type": "x", "head": 0, "tail": -1}),
        (GLINER, [0, 2, "x"]),
        (DOCCANO, {"from_id": 1, "to_id": 7, "type": "x"}),
    ],
)
def test_relation_that_cannot_be_read_is_counted(save, details, report, row, relation):
    assert details(save("a.json", row | {"relations": [relation, "other", *row["relations"]]})) == [{LEFT}]
    assert remarks(report) == [f"1 relation {NOT_ON_SPANS}", "1 relation left out: in a form that is not read"]


def test_prodigys_relation_to_a_bare_token_is_counted(save, details, report):
    bare = PRODIGY["relations"][0] | {"child_span": {"start": 9, "end": 13, "label": None}}
    assert details(save("a.json", PRODIGY | {"relations": [bare, *PRODIGY["relations"]]})) == [{LEFT}]
    assert remarks(report) == [f"1 relation {NOT_ON_SPANS}"]


def test_relations_beside_tags_are_not_read_if_any_counts_tokens(save, details, report):
    rows = [TAGGED, TAGGED | {"relations": [{"type": "left", "head": 0, "tail": 3}]}]
    assert details(save("a.json", rows)) == [set(), set()]
    assert remarks(report) == [f"2 relations {NOT_ON_SPANS}"]


@pytest.mark.parametrize("empty", [{"tokens": ["No"], "entities": []}, {"tokenized_text": ["No"], "ner": []}])
def test_text_without_entities_may_come_first(save, read, empty):
    assert read(save("a.json", [empty, SPERT if "tokens" in empty else GLINER]))[0] == ("No", [])


@pytest.mark.parametrize(
    "row",
    [
        SPERT | {"relations": [{"type": "left ", "head": "1", "tail": 0.0}]},
        DOCCANO | {"relations": [{"type": "left", "from_id": "0", "to_id": 7.0}]},
    ],
)
def test_relations_ends_may_be_spelled_otherwise(save, details, row):
    assert details(save("a.json", row)) == [{LEFT}]


def test_gliner_keeps_the_spacing_of_a_text_beside_its_tokens(save, read):
    row = {"text": "In Oslo.", "tokenized_text": ["In", "Oslo", "."], "ner": [[1, 1, "town"]]}
    assert read(save("a.json", row)) == [("In Oslo.", [("Oslo", "town")])]


def test_gliner_span_past_the_tokens_is_refused(save, read):
    with pytest.raises(PyramidError, match=r"span \[3, 4\] is not a range of the 4 tokens \(the end is inclusive\)"):
        read(save("a.json", GLINER | {"ner": [[3, 4, "LOC"]]}))


@pytest.mark.parametrize("key", ["kb_id", "concept"])
def test_other_tools_offsets_keep_their_concepts(save, details, key):
    row = {"text": TEXT, "ents": [{"start": 14, "end": 18, "label": "LOC", key: "Q585"}]}
    assert details(save("a.json", row)) == [{("Oslo", "Q585")}]


def test_pubtator_gives_each_span_one_concept(save, details, report):
    mentions = ["0\t3\tAda\tPER\t-1", "4\t8\tBerg\tPER\tD1|D2\tBe|rg", "9\t13\tleft\tX", "14\t18\tOslo\tLOC\tQ5"]
    lines = [f"7|t|{TEXT}", *(f"7\t{each}" for each in [*mentions, "14\t18\tOslo\tLOC\tQ6"])]
    assert details(save("a.txt", "\n".join(lines))) == [{("Berg", "D1|D2"), ("Oslo", "Q5")}]
    assert remarks(report) == [
        "1 span read without the columns after its concept",
        "1 concept left out: its span has another",
    ]


@pytest.mark.parametrize(
    "line", ["Reference T1 GEO:31\tOslo", "Reference Annotation:T1 Referent:GEO:31", "X Referent:GEO:31 Annotation:T1"]
)
def test_brat_normalisation_is_a_concept(save, details, report, line):
    save("a.txt", TEXT)
    path = save("a.ann", f"N1\t{line}\nT1\tLOC 14 18\tOslo\nN2\tReference E1 GEO:2\tx\nN3\tReference")
    assert details(path) == [{("Oslo", "GEO:31")}]
    assert remarks(report) == [f"2 concepts {NOT_ON_SPANS}"]


WEBANNO = """#FORMAT=WebAnno TSV 3.3
#T_SP=my.Span|identifier|note|value
#T_RL=my.Link|sure|value|BT_my.Span

#Text=No
1-1\t0-2\tNo\t_\t_\t_\t_\t_\t_

#Text=Oslo Bank grew
2-1\t3-7\tOslo\t*[1]|kb:Q\\_5[2]\t*[1]|old[2]\tORG[1]|LOC[2]\tyes|no\tin|hosts\t2-1[1_2]|3-1[0_1]
2-2\t8-12\tBank\t*[1]\t*[1]\tORG[1]\t_\t_\t_
2-3\t13-17\tgrew\t*\t*\t*\t*\t*\t2-1[1_0]

#Text=Ada
3-1\t18-21\tAda\tQ7\t*\tPER\t*\t*\t2-1[2_0]
"""
IN_WEBANNO = {("Oslo", "kb:Q_5"), ("Ada", "Q7"), ("Oslo", "", "Ada")}


def test_webanno_relations_join_stacked_spans_and_their_sentences(save, read, details, report):
    path = save("a.tsv", WEBANNO)
    assert details(path) == [set(), {*IN_WEBANNO, ("Oslo Bank", "in", "Oslo"), ("Ada", "hosts", "Oslo Bank")}]
    assert remarks(report) == [
        "1 feature of Span left out: note",
        "1 feature of Link left out: sure",
        "1 token read without a span that has no label",
        f"1 relation {NOT_ON_SPANS}",
    ]
    assert [text for text, _ in read(path)] == ["No", "Oslo Bank grew\nAda"]
    assert details(path, columns="3,value") == details(path)


def test_webanno_relation_layer_with_two_likely_features_needs_the_flag(save, details, report):
    path = save("a.tsv", WEBANNO.replace("sure|value", "sure|how"))
    assert details(path) == [set(), {("Oslo", "kb:Q_5")}, {("Ada", "Q7")}]
    assert any("the labels of Link may be in column 7 (sure) or 8 (how)" in each for each in report.warnings)
    assert details(path, columns="3,sure")[1] == {*IN_WEBANNO, ("Oslo Bank", "yes", "Oslo"), ("Ada", "no", "Oslo Bank")}


def test_spacy_gives_relations_concepts_and_categories(save, details, report):
    spacy = pytest.importorskip("spacy")
    doc = spacy.tokens.Doc(spacy.vocab.Vocab(), TOKENS, [True, True, True, False])
    doc.ents = [doc.char_span(0, 8, "PER", "NIL"), doc.char_span(14, 18, "LOC", "Q585")]
    doc.spans["sc"] = [doc.char_span(0, 3, "NAME", "Q1")]
    doc.cats = {"travel": 1.0, "sport": 0.0, "tone=calm": True}
    spacy.tokens.Doc.set_extension("rel", default={})
    try:
        doc._.rel = {(0, 3): {"left": 1.0, "likes": 0.0}, (3, 0): {"left": 0.0}, (2, 3): {"of": 1.0}}
    finally:
        spacy.tokens.Doc.remove_extension("rel")
    doc.user_data["source"] = "news"
    path = save("a.spacy", spacy.tokens.DocBin(docs=[doc], store_user_data=True).to_bytes())
    assert details(path) == [{LEFT, ("Oslo", "Q585"), ("Ada", "Q1"), "cats: travel", "tone: calm"}]
    assert remarks(report) == [
        f"1 relation {NOT_ON_SPANS}",
        "1 text read without its user data and extensions, but for `doc._.rel`",
    ]


def test_spacy_file_of_categories_alone_is_labelled(save, read):
    spacy = pytest.importorskip("spacy")
    doc = spacy.tokens.Doc(spacy.vocab.Vocab(), ["Go"], [False])
    doc.cats = {"travel": 1.0}
    assert read(save("a.spacy", spacy.tokens.DocBin(docs=[doc]).to_bytes())) == [("Go", [])]
