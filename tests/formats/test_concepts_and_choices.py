"""Concepts, and choices for the whole text, in files."""

import json

import pytest

from pyramid_ner import formats
from pyramid_ner.model import Choice, Document, Link, Span

MI = Span(4, 6, "Disease")
DOCUMENT = Document("Old MI, no pain", (MI, Span(11, 15, "Symptom"))).with_details(
    [Link(MI, "D009203"), Choice("topic", "heart"), Choice("topic", "history")]
)


def lines(tmp_path, *rows):
    (path := tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def test_json_lines_keep_concepts_and_choices(tmp_path):
    formats.write([DOCUMENT], path := tmp_path / "out.jsonl", "jsonl")
    row = json.loads(path.read_text())
    assert [span.get("concept") for span in row["spans"]] == ["D009203", None]
    assert row["choices"] == {"topic": ["heart", "history"]}
    assert formats.read(path) == [DOCUMENT]


@pytest.mark.parametrize("written", ["22298006", " 22298006 ", 22298006, 22298006.0])
def test_an_id_may_be_a_number(tmp_path, written):
    row = {"text": "Old MI", "spans": [{"start": 4, "end": 6, "label": "Disease", "concept": written}]}
    assert formats.read(lines(tmp_path, row))[0].links == (Link(MI, "22298006"),)


def test_a_file_with_choices_needs_no_spans(tmp_path):
    found = formats.read(lines(tmp_path, {"text": "Play it", "choices": {"intent": "PlayMusic"}}, {"text": "Hm"}))
    assert [each.choices for each in found] == [(Choice("intent", "PlayMusic"),), ()]


def test_another_form_is_named_in_a_warning(tmp_path):
    row = {"text": "Old MI", "spans": [{"start": 4, "end": 6, "label": "Disease", "concept": ["a"]}], "choices": ["b"]}
    with pytest.warns(UserWarning) as caught:
        assert formats.read(lines(tmp_path, row))[0].details == ()
    assert [str(each.message).split("`")[1] for each in caught] == ["concept", "choices"]
