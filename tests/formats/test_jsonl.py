import json

import pytest

from pyramid_ner.cli.file_commands import read_documents
from pyramid_ner.formats import files, jsonl
from pyramid_ner.formats.entries import Report
from pyramid_ner.model import PyramidError, Span
from pyramid_ner.model.text.spans import Document

LINE = '{"text": "Köln\u2028", "spans": [{"start": 0, "end": 4, "label": "LOC"}]}'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_file_is_read_as_people_save_it(tmp_path, encoding, newline):
    (tmp_path / "a").write_bytes(newline.join([LINE, " ", LINE, ""]).encode(encoding))
    assert read_documents([tmp_path / "a"]) == [Document("Köln\u2028", (Span(0, 4, "LOC"),))] * 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b"{", "not a JSON object"),
        (b"[1]", "Input should be an object"),
        (b'{"text": 3, "spans": []}', "text: Input should be a valid string"),
        (b'{"text": "a"}', "spans: Field required"),
        (b'{"text": "a", "spans": [{"start": 0, "end": 1}]}', "spans.0.label"),
        (b'{"text": "a", "spans": [{"start": 0, "end": 5, "label": "A"}]}', r"span 0-5 ends past the text \(1 char"),
        (b'{"text": "a", "spans": [{"start": 1, "end": 0, "label": "A"}]}', "span 1-0 ends before it starts"),
        (b'{"text": "K\xf6ln", "spans": []}', "not UTF-8"),
    ],
)
def test_bad_line_is_named(tmp_path, line, message):
    (tmp_path / "a.jsonl").write_bytes(LINE.encode() + b"\n" + line)
    with pytest.raises(PyramidError, match=f"a.jsonl, line 2: {message}"):
        read_documents([tmp_path / "a.jsonl"])


def test_any_text_and_other_keys_pass_through(tmp_path):
    (tmp_path / "a").write_text('{"id": 7, "text": "\\ud800 \\u00e9", "spans": "old"}')
    (record,) = (entry.record for entry in files.read([tmp_path / "a"], Report(wants_labels=False)))
    assert json.loads(jsonl.encode_lines([jsonl.with_found(record, Document("", (Span(2, 3, "A", 0.123456),)))])) == {
        "id": 7,
        "text": "\ud800 é",
        "spans": [{"start": 2, "end": 3, "label": "A", "score": 0.1235}],
    }


def test_unknown_labels_are_not_taken_for_absent(save):
    line = {"text": "Rome", "spans": [{"start": 0, "end": 4, "label": "A"}], "unknown_labels": ["A", "B"]}
    assert read_documents([save("a.json", [line])])[0].unknown == {"B"}
    with pytest.raises(PyramidError, match="item 1: unknown_labels"):
        read_documents([save("b.json", [line | {"unknown_labels": 5}])])
