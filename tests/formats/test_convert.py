import json

import pytest

from pyramid_ner.model import PyramidError
from tests.commands import invoke, run

LINE = {"id": "a", "text": "Köln", "spans": [{"start": 0, "end": 4, "label": "LOC", "note": "city"}]}


@pytest.mark.slow
def test_jsonl_keeps_every_key_warns_apart_and_needs_no_torch(save):
    paths = save("a.jsonl", LINE), save("b.txt", "Words")
    done = run("convert", *paths, "--to", "jsonl", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert json.loads(done.stdout) == LINE
    assert "warning: 1 text left out: plain text (b.txt, line 1)" in done.stderr
    assert " pydantic\n" in done.stderr and " torch\n" not in done.stderr


def test_texts_without_any_labels_are_written_without_spans(save):
    assert invoke("convert", save("a.txt", "One\nTwo"), "--to", "jsonl").stdout == '{"text": "One"}\n{"text": "Two"}\n'


def test_labels_become_annotations_and_a_models_output_predictions(save, read):
    found = [{"text": "Oslo", "spans": [{"start": 0, "end": 4, "label": "LOC", "score": 0.7}]}, LINE | {"spans": []}]
    paths = save("a.jsonl", LINE), save("b.txt", "Words"), save("c.json", found)
    printed = invoke("convert", *paths, "--to", "label-studio").stdout
    tasks = json.loads(printed)
    assert [set(task) - {"data"} for task in tasks] == [{"annotations"}, set(), {"predictions"}, {"predictions"}]
    assert tasks[0]["data"] == {"id": "a", "text": "Köln"}
    assert tasks[2]["predictions"][0]["result"][0]["score"] == 0.7
    assert read(save("tasks.json", printed)) == [("Köln", [("Köln", "LOC")])]


def test_file_without_text_is_refused(save):
    with pytest.raises(PyramidError, match=r"no text in a\.txt"):
        invoke("convert", save("a.txt", ""), "--to", "jsonl")
