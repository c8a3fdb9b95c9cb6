import json

import pytest
from typer.testing import CliRunner

from pyramid_ner.cli.main import app
from pyramid_ner.formats import stream
from pyramid_ner.model import PyramidError, Span
from tests import corpus
from tests.commands import invoke

TEXTS = [each.text for each in corpus.documents()]


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(stream, "PART_BYTES", 500)


def test_file_and_standard_input_give_the_spans_of_python_with_progress(model_folder, tagger, tmp_path):
    (file := tmp_path / "texts.txt").write_text(content := "\n".join(TEXTS))
    for source in ([str(file)], ["-"], []):
        done = CliRunner().invoke(app, ["predict", str(model_folder), *source], content, catch_exceptions=False)
        lines = [*map(json.loads, done.stdout.splitlines())]
        assert [line["text"] for line in lines] == TEXTS and f"{len(TEXTS)}/{len(TEXTS)}" in done.stderr
        assert [[Span(**span) for span in line["spans"]] for line in lines] == tagger.predict(TEXTS)


def test_texts_are_printed_before_later_ones_are_read(model_folder):
    content = "".join(json.dumps({"id": n, "text": text}) + "\n" for n, text in enumerate(TEXTS)) + '{"id": 0}'
    done = CliRunner().invoke(app, ["predict", str(model_folder)], content)
    assert str(done.exception).startswith(f"standard input, line {len(TEXTS) + 1}: text: Field required")
    assert [json.loads(line)["id"] for line in done.stdout.splitlines()][:20] == list(range(20))


def test_bad_file_is_named_before_the_model_is_loaded(tmp_path):
    (file := tmp_path / "a.jsonl").write_text("{")
    with pytest.raises(PyramidError, match="line 1: not a JSON object"):
        invoke("predict", "no-model", file)
