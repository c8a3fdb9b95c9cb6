"""A file that is read in parts gives what it gives when read whole."""

import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyramid_ner.formats import files, stream
from pyramid_ner.formats.entries import Report
from pyramid_ner.formats.hints import Hints
from pyramid_ner.model import PyramidError

TEXTS = [f"Text {number} is about Zoë's bank in Rome." for number in range(300)]
LINES = "".join(f"{text}\n" for text in TEXTS)
OBJECTS = "".join(json.dumps({"id": number, "text": text}) + "\n" for number, text in enumerate(TEXTS))
ROWS = "id,text\n" + "".join(f'{number},"{text}\nIt has ""two"" lines, too."\n' for number, text in enumerate(TEXTS))
CONLL = "We O\nflew O\nto O\nRome B-LOC\n\n" * 300

STREAMED = {
    "lines.txt": LINES,
    "windows.txt": "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
    "late.txt": "\n" * 3000 + LINES + '{"text": "a line that looks like JSON"}\n' * 60 + "no end",
    "objects.jsonl": OBJECTS,
    "doccano.jsonl": OBJECTS.replace("}", ', "label": [[0, 4, "X"]]}'),
    "objects": OBJECTS + "\n" * 3000 + "\ufeff" + OBJECTS.replace("\n", "\r\n"),
    "spread.json": OBJECTS + json.dumps({"text": "Rome", "tags": [{"a": 1}] * 300}, indent=2) + "\n" + OBJECTS,
    "rows.csv": ROWS,
    "titled.csv": '\ufeffOur "texts\n\n' + ROWS.replace(",", ";").replace("\n", "\r\n"),
    "doubled.csv": ROWS.replace("\n", "\r\r\n").replace("id,", "Title\r\r\nid,"),
    "padded.csv": ROWS.replace("id,", "id, ").replace(',"', ', "'),
    "inches.csv": ROWS.replace("text\n", 'text\n0,A 5" disk\n'),
    "tabs.tsv": "text\tid\n" + LINES.replace("\n", "\t1\n"),
}
WHOLE = {
    "list.json": json.dumps([{"text": text} for text in TEXTS]).replace("}, ", "},\n"),
    "indented.json": "".join(json.dumps({"text": text}, indent=2) + "\n" for text in TEXTS),
    "tasks.jsonl": "".join(json.dumps({"id": n, "data": {"text": text}}) + "\n" for n, text in enumerate(TEXTS)),
    "columns.txt": CONLL,
    "columns.csv": "word,tag\n" + CONLL.replace(" ", ","),
    "wide.txt": LINES.encode("utf-16"),
    "mac.txt": LINES.replace("\n", "\r"),
}
BAD = {
    "objects.jsonl": OBJECTS + '{"text": "no end\n' + OBJECTS,
    "objects": OBJECTS + LINES,
    "textless.jsonl": OBJECTS + '{"id": 1}\n',
    "latin.txt": LINES.encode() + "é\n".encode("latin-1"),
    "cells.csv": "A title\n" + ROWS + "1,a,b\n",
    "open.csv": ROWS + '1,"no end\n' + LINES,
    "headless.csv": LINES,
}


class Trickle(io.BytesIO):
    """A pipe whose writer is slow."""

    def read1(self, size):
        return self.readline()


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(stream, "PART_BYTES", 1000)


def saved(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def both_ways(path, hints=Hints()):  # noqa: B008 (a tuple)
    """The parts, after checking that they and their warnings are those of the whole."""
    of_parts, of_whole = Report(wants_labels=False), Report(wants_labels=False)
    parts = list(stream.read_file(path, of_parts, hints))
    assert [entry for part in parts for entry in part.entries] == files.read([path], of_whole, hints)
    assert of_parts.warnings == of_whole.warnings
    return parts


@pytest.mark.parametrize("name", STREAMED | WHOLE)
def test_parts_are_the_whole(tmp_path, name):
    parts = both_ways(saved(tmp_path / name, (STREAMED | WHOLE)[name]))
    assert (len(parts) > 10 if name in STREAMED else len(parts) == 1) and parts[-1].share == 1


def test_flags_hold_for_each_part(tmp_path):
    assert len(both_ways(saved(tmp_path / "a", ROWS.replace("text", "Body")), Hints("csv", "body"))) > 10
    assert len(both_ways(saved(tmp_path / "b", OBJECTS.replace('"text"', '"body"')), Hints(text_field="body"))) > 10
    assert len(both_ways(saved(tmp_path / "c.jsonl", OBJECTS), Hints("text"))) > 10


def test_empty_file_folder_and_brat_text_are_read_as_ever(tmp_path):
    assert both_ways(saved(tmp_path / "empty.txt", "\n\n")) == []
    saved(tmp_path / "a.ann", "")
    assert len(both_ways(saved(tmp_path / "a.txt", LINES))[0].entries) == len(both_ways(tmp_path)[0].entries) == 1


@settings(max_examples=30, deadline=None)
@given(st.lists(st.text('a ,;"\r\n{}é', max_size=12), min_size=1, max_size=8), st.integers(10, 60))
def test_any_table_may_be_cut_anywhere(tmp_path_factory, texts, part_bytes):
    csv.writer(content := io.StringIO()).writerows([("id", "text"), *enumerate(texts)])
    stream.PART_BYTES = part_bytes  # which the fixture puts back
    parts = both_ways(saved(tmp_path_factory.getbasetemp() / "cut.csv", content.getvalue()))
    assert [entry.record["text"] for part in parts for entry in part.entries] == texts


@pytest.mark.parametrize("name", BAD)
def test_fault_in_a_late_part_is_named_as_in_the_whole(tmp_path, name):
    path = saved(tmp_path / name, BAD[name])
    with pytest.raises(PyramidError) as of_whole:
        files.read([path], Report(wants_labels=False))
    with pytest.raises(PyramidError) as of_parts:
        list(stream.read_file(path, Report(wants_labels=False)))
    assert str(of_parts.value) == str(of_whole.value)


@pytest.mark.parametrize(("content", "format_"), [(LINES, None), (OBJECTS, None), (ROWS, "csv")], ids=range(3))
def test_text_of_a_slow_pipe_waits_for_no_later_one(content, format_):
    pipe = Trickle(content.encode())
    (entry,) = next(stream.read_pipe(pipe, Report(wants_labels=False), Hints(format_))).entries
    assert entry.record["text"].startswith(TEXTS[0]) and b"Text 1 " in pipe.readline()


def test_slow_pipe_that_turns_out_to_have_columns_is_not_taken_for_text():
    def read(format_):
        pipe = Trickle(f"# our corpus\n{CONLL}".encode())
        return list(stream.read_pipe(pipe, Report(wants_labels=False), Hints(format_)))

    with pytest.raises(PyramidError, match="standard input: it began as plain text, but goes on as conll; give its"):
        read(None)
    assert {entry.record["text"] for entry in read("conll")[0].entries} == {"We flew to Rome"}
