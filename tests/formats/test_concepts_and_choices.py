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


def through_label_studio(tmp_path, *typed):
    documents = [Document("Old MI", (MI,), links=(Link(MI, each),)) for each in typed]
    formats.write(documents, path := tmp_path / "tasks.json", "label-studio")
    return [link.concept for each in formats.read(path) for link in each.links]


def test_id_may_end_in_brackets(tmp_path):
    assert through_label_studio(tmp_path, "IL[2]", "Interleukin [IL[2]]") == ["IL[2]", "IL[2]"]


def test_name_in_label_studios_file_stands_for_the_one_id_that_was_typed_with_it(tmp_path):
    typed = "infarct", "Infarct [X1]", "MI [X1]", "MI [X2]", "MI", "X1 [X3]", "X1"
    assert through_label_studio(tmp_path, *typed) == ["X1", "X1", "X1", "X2", "MI", "X3", "X1"]


def test_what_one_of_several_files_does_not_speak_of_is_unknown_there(tmp_path):
    files = {
        "both": [DOCUMENT, Document("Nothing")],
        "intents": [Document("Play it", choices=(Choice("intent", "play"),)), Document("Hm")],
        "negatives": [Document("Fine", unknown=frozenset({"Date"}))],
        "spans": [Document("Old MI", (MI,))],
    }
    for name, documents in files.items():
        formats.write(documents, tmp_path / f"{name}.jsonl", "jsonl")
    intent, topic = {"choice: intent = play"}, {"choice: topic = heart", "choice: topic = history"}
    assert [(each.unknown, each.unasked) for each in formats.read(tmp_path)] == [
        *[(set(), intent)] * 2,
        *[({"Disease", "Symptom"}, topic)] * 2,
        ({"Date"}, intent | topic),
        (set(), intent | topic),
    ]
