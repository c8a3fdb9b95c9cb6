import json

import pytest

from pyramid_ner.pages import uploads
from tests import messages
from tests.backend.projects import test_concepts


def suggested(lead, text):
    return messages.suggested(lead.backend.predict([text])[0])


def test_glossary_is_shown_as_it_was_read_suggests_at_once_and_is_removed(lead):
    table = "Towns\n\nTerm;Type\nZürich;LOC\n<b>Oslo</b>;place\n".encode("utf-16")
    lead.open().follow("Upload a glossary").press("Upload", ("../files/towns.csv", table), map="LOC=Place")
    assert "Added towns.csv" in lead.text and lead.texts(".entries li") == ["Zürich Place", "<b>Oslo</b> Place"]
    assert suggested(lead, "In Zürich") == {("Zürich", "Place")}
    assert "Removed towns.csv" in lead.open("sources").follow("towns.csv").press("Remove this source").text
    assert suggested(lead, "In Zürich") == set()


def test_patterns_and_examples_are_read_and_what_is_left_out_is_told(lead):
    lead.open("sources").press("Upload", ("p.csv", "pattern,label\nX[0-9]+,Event\n"), kind="patterns", ignore_case="on")
    assert suggested(lead, "At x12") == {("x12", "Event")}
    spans = [{"start": 0, "end": 4, "label": "Place"}, {"start": 5, "end": 8, "label": "Colour"}]
    lead.press("Upload", ("old.jsonl", json.dumps({"text": "Oslo red", "spans": spans})), kind="examples")
    assert "labels of old.jsonl, which are left out: Colour" in lead.text and lead.texts(".context .label") == ["Place"]


@pytest.mark.parametrize("kind", ["vocabulary", "phrases"])
def test_vocabulary_is_shown_as_it_was_read_gives_concepts_and_is_removed(lead, kind):
    lead.backend.post("/setup", messages.setup(config=test_concepts.CONFIG))
    lead.open("sources").press("Upload", ("terms.csv", "cold,Disease\n"))
    lead.press("Upload", ("ids.csv", test_concepts.VOCABULARY), kind=kind)
    assert "Added ids.csv" in lead.text and lead.texts("[aria-label=Concepts] td")[-2:] == ["Cold injury", "Frostbite"]
    assert "the concept Common cold [X2]" in lead.open().press("Suggest", text="A cold").text
    lead.open("sources").follow("ids.csv").press("Remove this source")
    assert "the concept" not in lead.open().press("Suggest", text="A cold").text


@pytest.mark.parametrize(
    ("upload", "fields", "cause"),
    [
        (None, {}, "Choose a file first"),
        (("a.csv", "phrase,label\nRome,Place\nOslo,\n"), {}, " a.csv, line 3: the label is empty"),
        (("a.csv", "Rome,Town\n"), {}, "no label 'Town'"),
        (("a.csv", "Rome,Place\n"), {"map": "Town"}, "as OLD=NEW"),
        (("a.xlsx", b"PK\x03\x04\x00\x00\xff"), {}, "a.xlsx"),
        (("..", "Rome,Place\n"), {}, "needs a name"),
        (("a.csv", "Rome,Place\n"), {"kind": "vocabulary"}, "no header names an id"),
        (("a.csv", "pattern,label\n(,Place\n"), {"kind": "patterns"}, "line 2"),
        (
            ("a.csv", '{"text": "Rome", "spans": [{"start": 0, "end": 4, "label": "Place"}]}'),
            {"kind": "examples"},
            "another kind",
        ),
        (("a.csv", "Rome,Place\n" * 10_000), {}, "An upload may have"),
        (("a.csv", "Rome,Place\n" * 200), {}, "An upload may have"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_file_gets_a_message_and_changes_nothing(lead, monkeypatch, upload, fields, cause):
    monkeypatch.setattr(uploads, "MOST_BYTES", 1000)
    before = lead.open("sources").press("Upload", ("a.csv", "Lima,Place\n")).backend.status()["sources"]
    assert cause in lead.press("Upload", upload, **fields).text and lead.response.status_code in (400, 413)
    assert lead.backend.status()["sources"] == before and "pyramid-" not in lead.refusal


@pytest.mark.parametrize(
    ("upload", "kind", "cause"),
    [
        (("new.csv", "id,name,synonyms\n1,Rome,Roma\n"), "phrases", "would replace ids.csv"),
        (("ids.csv", "Rome,Place\n"), "phrases", "another kind"),
        (("towns.csv", test_concepts.VOCABULARY), "vocabulary", "another kind"),
    ],
    ids=["concepts sent as a glossary", "glossary of its name", "a glossary's name"],
)
def test_glossary_neither_replaces_the_vocabulary_nor_shares_its_name(lead, upload, kind, cause):
    lead.open("sources").press("Upload", ("towns.csv", "Lima,Place\n"))
    before = lead.press("Upload", ("ids.csv", test_concepts.VOCABULARY)).backend.status()["sources"]
    assert cause in lead.press("Upload", upload, kind=kind).refusal and lead.backend.status()["sources"] == before
