"""Writing a model into a folder that already holds one."""

import os
import shutil

import pytest

from pyramid_ner.model import PyramidError, Tagger, training
from pyramid_ner.model.encoders import Transformer
from tests import corpus
from tests.commands import invoke

TEXT = "We flew to Rome last week."
EXPORTED = {"model.json", "weights.safetensors", "README.md", "encoders"}


@pytest.fixture
def file(tmp_path):
    return corpus.write_jsonl(tmp_path / "a.jsonl", corpus.documents()[:2])


def names(folder):
    return {path.name for path in folder.iterdir()}


def test_train_replaces_a_model_only_when_told_to(tagger, brief_preset_file, file, tmp_path, monkeypatch):
    tagger.export(out := tmp_path / "model")
    tagger.save(other := tmp_path / "other")
    (out / "notes.txt").write_text("mine")
    before = (out / "weights.safetensors").read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(training, "encode_texts", lambda *_: pytest.fail("it began to train"))
        for flags in (["--preset", brief_preset_file], ["--from", other]):
            with pytest.raises(PyramidError, match=r"already holds a model.*--replace"):
                invoke("train", file, "--out", out, *flags)
    assert (out / "weights.safetensors").read_bytes() == before
    assert invoke("train", file, "--out", out, "--preset", brief_preset_file, "--replace").stdout.startswith("Replaced")
    assert (out / "weights.safetensors").read_bytes() != before
    assert names(out) == {"model.json", "weights.safetensors", "notes.txt"}


def test_exported_folder_is_continued_in_place_and_still_needs_nothing_else(tagger, file, tmp_path):
    tagger.export(out := tmp_path / "model", "Scores of the earlier weights")
    before = (out / "weights.safetensors").read_bytes()
    assert "keep that folder" not in invoke("train", file, "--from", out, "--out", out / ".." / "model").stderr
    assert names(out) == EXPORTED and (out / "weights.safetensors").read_bytes() != before
    assert "Scores" not in (out / "README.md").read_text()
    moved = Tagger.load(shutil.move(out, tmp_path / "moved"))
    assert moved.encoders.lie_in(tmp_path / "moved") and moved.predict([TEXT]) == tagger.predict([TEXT])


def test_second_export_keeps_all_that_is_the_users(trained, tmp_path):
    out = tmp_path / "exports" / "model"
    export = "export", "--project", 1, "--data-dir", trained.settings.data_dir, "--version", "current", "--out", out
    invoke(*export)
    invoke(*export)
    assert names(out) == EXPORTED
    card = (out / "README.md").read_text()
    mine = ["notes.txt", ".git/HEAD", "encoders/LICENSE", "README.1.md", "README.md"]
    for name in mine:
        (out / name).parent.mkdir(exist_ok=True)
        (out / name).write_text(name)
    out.chmod(0o750)
    invoke(*export)
    texts = {path.read_text() for path in out.rglob("*") if path.is_file() and path.suffix != ".safetensors"}
    assert texts >= set(mine) and all((out / name).read_text() == name for name in mine[:3])
    assert (out / "README.md").read_text() == card and out.stat().st_mode & 0o777 == 0o750
    assert names(out.parent) == {"model"} and Tagger.load(out).predict([TEXT])[0]


def test_export_does_not_replace_a_trained_model(trained, tagger, tmp_path):
    tagger.save(out := tmp_path / "model")
    before = {path: path.read_bytes() for path in out.iterdir()}
    with pytest.raises(PyramidError, match="holds a model that is no earlier export"):
        invoke("export", "--project", 1, "--data-dir", trained.settings.data_dir, "--version", "current", "--out", out)
    assert {path: path.read_bytes() for path in out.iterdir()} == before


def test_failed_export_leaves_the_earlier_one(tagger, tmp_path, monkeypatch):
    def full(*_):
        raise OSError("No space left on device")

    tagger.export(tmp_path / "model", "The first")
    monkeypatch.setattr(Transformer, "save", full)
    with pytest.raises(OSError, match="No space"):
        tagger.export(tmp_path / "model", "The second")
    assert names(tmp_path) == {"model"} and (tmp_path / "model" / "README.md").read_text() == "The first"


@pytest.mark.parametrize("umask", [0o022, 0o007, 0o077])
def test_export_follows_the_umask(tagger, tmp_path, umask):
    earlier = os.umask(umask)
    try:
        tagger.export(tmp_path / "model")
    finally:
        os.umask(earlier)
    modes = {(path.is_dir(), path.stat().st_mode & 0o777) for path in tmp_path.rglob("*")}
    assert modes == {(True, 0o777 & ~umask), (False, 0o666 & ~umask)}
