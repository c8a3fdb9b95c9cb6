"""Texts that a model labelled never pass for people's, in any format or command."""

import json
import tracemalloc
from dataclasses import replace
from pathlib import Path

import pytest

from pyramid_ner.formats import read, write
from pyramid_ner.formats.entries import Entry, Place, Report
from pyramid_ner.formats.writers import saving, spool
from pyramid_ner.formats.writers.output import Output
from pyramid_ner.formats.writers.splits import Shares
from pyramid_ner.model import PyramidError, constants, evaluate, train, training
from pyramid_ner.model.learning.documents import text_hash
from tests import corpus, messages
from tests.commands import invoke
from tests.formats.writers.test_splits import placed

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def row(text, by, **others):
    span = {"start": 0, "end": 4, "label": "Place"} | ({"score": 0.9} if by == "model" else {})
    return {"text": text, "spans": [span], "labelled_by": by} | others


MIXED = [row("Rome is", "people"), row("Oslo is", "model"), row("None", "model") | {"spans": []}]


def whose(*paths):
    return {each.text: each.by_model for path in paths for each in read(path)}


@pytest.mark.parametrize(
    ("to", "names"),
    [
        ("jsonl", ["a.jsonl"]),
        ("hugging-face", ["a.jsonl"]),
        ("hugging-face", ["a.parquet"]),
        ("conll", ["a.conll", "a.by-model.conll"]),
        ("dygie", ["a.jsonl", "a.by-model.jsonl"]),
        ("spacy", ["a.spacy", "a.by-model.spacy"]),
        ("brat", ["a", "a.by-model"]),
    ],
)
def test_mark_survives_each_format(save, to, names):
    unmarked = {"text": "Lima is", "spans": []}
    done = invoke("convert", save("in.json", [*MIXED, unmarked]), "--to", to, "--out", names[0])
    assert sorted(map(str, Path().glob("a*"))) == sorted(names)
    assert whose(*names) == {"Rome is": False, "Lima is": False, "Oslo is": True, "None": True}
    assert f"in {names[-1]}, {'all' if names[1:] else 2} labelled by the model." in done.stdout


def test_models_texts_are_not_printed_among_peoples(save):
    with pytest.raises(PyramidError, match="conll cannot mark the texts that a model labelled"):
        invoke("convert", save("in.json", MIXED), "--to", "conll")


def test_label_studio_gets_them_as_predictions_until_a_person_annotates_them(save):
    tasks = json.loads(invoke("convert", save("in.json", MIXED), "--to", "label-studio").stdout)
    assert [sorted(task.keys() - {"data"}) for task in tasks] == [["annotations"], ["predictions"], ["predictions"]]
    assert whose(save("tasks.json", tasks)) == {"Rome is": False}
    tasks[1]["annotations"] = tasks[1]["predictions"]
    assert whose(save("tasks.json", tasks)) == {"Rome is": False, "Oslo is": False}


def test_split_has_them_only_in_train_and_none_that_gives_away_dev_or_test(save):
    people = [row(f"Text {n}", "people", doc=n // 2) for n in range(60)]
    guesses = [row(f"Text  {n}", "model", doc="any") for n in range(60)]
    guesses += [row(f"Same group {n}", "model", doc=n // 2) for n in range(60)]
    guesses += [row(f"Other {n}", "model", doc=f"new {n}") for n in range(60)]
    flags = "--to", "jsonl", "--split", "50/25/25", "--group-by", "doc", "--out", "out"
    invoke("convert", save("in.json", people), *flags)
    alone = dict(placed("out"))
    done = invoke("convert", save("in.json", guesses + people), *flags)
    trained = [n for n in range(60) if alone[f"Text {n}"] == "train"]
    kept = [f"{start} {n}" for n in trained for start in ("Text ", "Same group")] + [f"Other {n}" for n in range(60)]
    assert dict(placed("out")) == alone | dict.fromkeys(kept, "train") and 0 < len(trained) < 60
    assert f"{2 * (60 - len(trained))} texts left out: labelled by a model, with its text or group" in done.stderr


def test_text_of_the_fixed_test_set_is_left_out_too(tmp_path):
    entries = [Entry(Place(Path("in")), each) for each in MIXED]
    Output("jsonl", tmp_path, shares=Shares(1, 0, 0)).write(entries, Report(), "Oslo is".__eq__)
    assert whose(tmp_path / "train.jsonl") == {"Rome is": False, "None": True}


def test_split_folder_stands_for_both_kinds_and_a_stale_file_of_the_models_is_refused(save):
    rows = [row(f"Text {n}", "model" if n % 2 else "people") for n in range(60)]
    flags = "--to", "conll", "--split", "80/10/10", "--out", "out"
    invoke("convert", save("in.json", rows), *flags)
    in_train = (each for each in rows if each["labelled_by"] == "model" or text_hash(each["text"]) >= 0.2)
    assert whose("out") == {each["text"]: each["labelled_by"] == "model" for each in in_train}
    with pytest.raises(PyramidError, match=r"train\.by-model\.conll holds texts that would now be in another part"):
        invoke("convert", save("in.json", [row(each["text"], "people") for each in rows]), *flags)


def test_nothing_is_scored_on_them(save, backend, model_folder, tagger):
    backend.post("/setup", messages.setup())
    mixed, own = save("in.json", MIXED), save("own.json", MIXED[:1])
    for command in (
        ["evaluate", model_folder, mixed],
        ["train", own, "--dev", mixed, "--out", "model"],
        ["simulate", own, "--test", mixed],
        ["test-set", "--project", 1, "--data-dir", backend.settings.data_dir, mixed],
    ):
        with pytest.raises(PyramidError, match="item 2: a model labelled 2 of these 3 texts"):
            invoke(*command)
    for call in (lambda: evaluate(tagger, read(mixed)), lambda: train(read(own), dev=read(mixed))):
        with pytest.raises(PyramidError, match="a model labelled 2 of these 3 documents"):
            call()


def test_examples_are_only_peoples(save, backend):
    backend.post("/setup", messages.setup())
    where = "--project", 1, "--data-dir", backend.settings.data_dir
    done = invoke("start-from", *where, "--examples", save("in.json", MIXED))
    assert "2 texts left out: labelled by a model" in done.stderr and backend.status()["sources"][0]["size"] == 1
    with pytest.raises(PyramidError, match="a model labelled all of these texts"):
        invoke("review", save("guesses.json", MIXED[1:]))


def test_predict_does_not_leave_peoples_mark_on_its_own_spans(save, model_folder):
    assert json.loads(invoke("predict", model_folder, save("in.json", MIXED[:1])).stdout)["labelled_by"] == "model"


@pytest.mark.parametrize("continues", [False, True])
def test_train_weighs_them_as_its_own_guesses(tmp_path, brief_preset_file, model_folder, monkeypatch, continues):
    def make_examples(gold, classes, windows, weight):
        weights.append(weight.whole)
        return real(gold, classes, windows, weight)

    weights, real, documents = [], training.make_examples, corpus.documents()
    monkeypatch.setattr(training, "make_examples", make_examples)
    guesses = [replace(each, by_model=True) for each in documents[3:9]]
    write(guesses + documents[:4], tmp_path / "a.jsonl", "jsonl")
    write(documents[4:5], tmp_path / "dev.jsonl", "jsonl")
    flags = ["--from", model_folder] if continues else ["--preset", brief_preset_file]
    done = invoke("train", tmp_path / "a.jsonl", "--dev", tmp_path / "dev.jsonl", "--out", tmp_path / "model", *flags)
    assert weights == [1] * 4 + [constants.GUESSED_WEIGHT] * 4
    assert "in 4 texts and on 4 that a model labelled" in done.stdout


@pytest.mark.parametrize("to", ["jsonl", "label-studio", "conll", "hugging-face", "dygie", "brat"])
def test_writing_holds_few_texts_at_a_time(tmp_path, monkeypatch, to):
    monkeypatch.setattr(spool, "_BYTES_IN_MEMORY", 1)
    texts = (f"Rome {number} {'x' * 20_000}" for number in range(100))
    with spool.Spool(Entry(Place(Path("in")), row(text, "model")) for text in texts) as entries:
        output = Output(to, tmp_path / "out")
        output.write([next(iter(entries))], Report())
        tracemalloc.start()
        output.write(entries, Report())
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 100 * 20_000 / 3


def test_no_part_is_replaced_unless_all_are_whole(tmp_path):
    def failing():
        yield b"half"
        raise OSError(28, "No space left on device")

    (train_file := tmp_path / "train").write_text("old")
    with pytest.raises(PyramidError, match="dev: No space left"):
        saving.save({train_file: [b"new"], tmp_path / "dev": failing()})
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
