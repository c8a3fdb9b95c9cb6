"""`--format`, `--text-field` and `--columns`, and the same in Python."""

import json

import pytest
from typer.main import get_command

from pyramid_ner import formats
from pyramid_ner.cli.main import app
from pyramid_ner.model import PyramidError, Span
from pyramid_ner.model.text import Document
from tests.commands import invoke

SPANS = [{"start": 0, "end": 4, "label": "LOC"}]


def converted(*arguments):
    return [json.loads(line) for line in invoke("convert", *arguments, "--to", "jsonl").stdout.splitlines()]


@pytest.mark.parametrize(
    "name", ["train", "evaluate", "predict", "convert", "review", "test-set", "start-from", "simulate"]
)
def test_every_command_that_reads_files_takes_the_flags(name):
    flags = {flag for each in get_command(app).commands[name].params for flag in each.opts}
    assert {"--format", "--text-field", "--columns"} <= flags


@pytest.mark.parametrize(
    ("name", "content", "flags", "text"),
    [
        ("a.conll", "Vitamin O", ["--format", "TEXT"], "Vitamin O"),
        ("a.json", '{"text": 1}', ["--format", "text"], '{"text": 1}'),
        ("a.txt", "no;text\n1;Oslo", ["--format", "csv"], "Oslo"),
        ("a.csv", "Notes\nno;Free Text\n1;Oslo", ["--text-field", "Free Text"], "Oslo"),
        ("a.csv", 'doc\n"{""body"": ""Oslo""}"', ["--text-field", "doc.body"], "Oslo"),
        ("a.txt", "x Oslo O", ["--columns", "2,3"], "Oslo"),
        ("a.txt", "Oslo\nslept", ["--format", "conll"], "Oslo slept"),
    ],
)
def test_flag_says_where_the_text_is(save, name, content, flags, text):
    assert [each["text"] for each in converted(save(name, content), *flags)] == [text]


def test_text_field_keeps_the_spans_and_the_other_keys(save):
    record = {"text": "a title", "page": {"parts": ["Oslo"]}, "spans": SPANS}
    (found,) = converted(save("a.json", record), "--text-field", "page.parts[0]")
    assert found == record | {"text": "Oslo", "original_text": "a title"}
    with pytest.raises(PyramidError, match=r"names 'body', but the fields with text are text, page.parts\[0\]"):
        converted("a.json", "--text-field", "body")


@pytest.mark.parametrize(
    "name", ["xml", "brat", "webanno", "pubtator", "conll", "label-studio", "hugging-face", "dygie", "parquet", "csv"]
)
def test_file_that_is_not_in_the_format_named_is_refused(save, name):
    with pytest.raises(PyramidError):
        converted(save("a.jsonl", json.dumps({"text": "Oslo", "n": 1})), "--format", name)


def test_python_gets_documents_and_warnings(save):
    path = save("a.jsonl", [{"body": "Oslo", "spans": SPANS}, {"body": "Rome", "answer": "ignore"}])
    with pytest.warns(UserWarning, match="1 text left out: its answer is `ignore`") as caught:
        assert formats.read(str(path), text_field="body") == [Document("Oslo", (Span(0, 4, "LOC"),))]
    assert caught[0].filename == __file__


def test_python_gets_the_texts_of_a_file_without_labels(save, recwarn):
    assert formats.read(save("a.txt", "Oslo slept")) == [Document("Oslo slept")] and not recwarn
