import json
import os
import sys

import pytest

from pyramid_ner.cli.main import main
from pyramid_ner.model import PyramidError, Span
from pyramid_ner.model.text.spans import Document
from tests import corpus
from tests.commands import invoke, output, refusal, run


@pytest.fixture
def file(tmp_path):
    return corpus.write_jsonl(tmp_path / "train.jsonl", corpus.documents())


def test_train_evaluate_and_predict(tmp_path, file, preset_file):
    odd = corpus.write_jsonl(tmp_path / "odd.jsonl", [Document("Parisian", (Span(0, 5, "Place"),))])
    model = tmp_path / "new" / "model"
    trained = invoke("train", file, odd, "--out", model, "--dev", file, "--preset", preset_file, "--device", "cpu")
    assert "training" in trained.stderr and "1 span left out: starting or ending inside a word" in trained.stderr

    scores = json.loads(invoke("evaluate", model, file, "--json").stdout)
    assert (scores["precision"], scores["recall"], scores["f1"], scores["nested_recall"]) == (1, 1, 1, 1)
    for part in ("labels", "lengths", "nesting"):
        assert sum(score["correct"] for score in scores[part].values()) == scores["gold"]

    (tmp_path / "a.conll").write_text("We O\nflew O\nto O\nRome B-Place\nlast B-Time\nweek I-Time\n. O\n")
    table = invoke("evaluate", model, tmp_path / "a.conll", env={"COLUMNS": "80"}).stdout
    rows = [" ".join(line.split()) for line in table.splitlines()]
    wanted = "Place 1.000 1.000 1.000 1 1", "2 - 0.000 0.000 1 0", "flat 1.000 0.500 0.667 2 1"
    assert {f"{figures} 0.00-1.00" for figures in wanted} <= set(rows)

    (tmp_path / "a.txt").write_text("We flew to Rome last week.\n")
    (span,) = json.loads(invoke("predict", model, tmp_path / "a.txt").stdout)["spans"]
    assert (span["start"], span["end"], span["label"]) == (11, 15, "Place")

    lines = [json.loads(line) for line in invoke("predict", model, file).stdout.splitlines()]
    assert [Document(each["text"], tuple(Span(**s) for s in each["spans"])) for each in lines] == corpus.documents()
    assert all(0.5 <= span["score"] <= 1 for line in lines for span in line["spans"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train missing.jsonl --out m", "missing.jsonl: No such file"),
        ("train train.jsonl --out m --preset nope", "no preset 'nope'"),
        ("train train.jsonl --out .", "something other than a model"),
        ("train train.jsonl --out m --device cuda:99", "'cuda:99' is not available"),
        ("predict . train.jsonl", "not a model folder"),
        ("status --data-dir .", "no database"),
        ("serve --port 0", "port"),
        ("connect --project 1 --url localhost:8080 --token t", "must look like http://host:port"),
    ],
)
def test_bad_input_ends_with_one_sentence(file, arguments, cause, monkeypatch, capsys):
    monkeypatch.chdir(file.parent)
    monkeypatch.setattr(sys, "argv", ["pyramid-ner", *arguments.split()])
    monkeypatch.setattr(os, "environ", os.environ.copy())  # as `main` sets some variables
    with pytest.raises(SystemExit) as ended:
        main()
    (line,) = (capsys.readouterr().err + ended.value.code).splitlines()
    assert line.startswith("error: ") and cause in line


def test_open_address_without_credentials_is_refused():
    assert "set BASIC_AUTH_USER and BASIC_AUTH_PASS, or pass --no-auth" in refusal("serve", "--host", "0.0.0.0")


def test_half_of_the_credentials_is_refused():
    with pytest.raises(PyramidError, match="both BASIC_AUTH_USER and BASIC_AUTH_PASS"):
        invoke("serve", env={"BASIC_AUTH_PASS": "secret"})


def test_status_reports_what_the_route_does_without_torch(trained):
    folder = trained.settings.data_dir
    done = run("status", "--data-dir", folder, "--json", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert json.loads(done.stdout) == [trained.status()]
    assert "sqlalchemy" in done.stderr and " torch\n" not in done.stderr
    assert ["Project", "1", "31", "v1", "idle", "–"] in [
        line.split()[1:] for line in invoke("status", "--data-dir", folder).stdout.splitlines()
    ]


def test_help_and_importing_span_do_not_load_torch():
    imports = "import sys; from pyramid_ner.model import Span; from pyramid_ner.cli.main import app"
    code = f"{imports}; app(['--help'], standalone_mode=False); print('torch' in sys.modules)"
    assert output("-c", code, program=[sys.executable]).endswith("\nFalse\n")
