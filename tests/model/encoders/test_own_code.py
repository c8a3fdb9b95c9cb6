"""No transformer runs code that comes with it, however its files ask for that."""

import json
import shutil
from contextlib import suppress

import pytest
import torch
from transformers import dynamic_module_utils

from pyramid_ner.model import PyramidError
from pyramid_ner.model.encoders import Transformer, shared_encoder
from tests.encoders import Harmful

CPU = torch.device("cpu")
OWN = {"auto_map": {"AutoConfig": "own.Own", "AutoModel": "own.Own", "AutoTokenizer": ["own.Own", "own.Own"]}}


@pytest.fixture
def folder(preset, tmp_path, monkeypatch):
    """An encoder with a Python file, and a user who says yes to anything."""
    monkeypatch.setattr(dynamic_module_utils, "HF_MODULES_CACHE", str(tmp_path / "modules"))
    monkeypatch.setattr("builtins.input", lambda _: "y")
    folder = shutil.copytree(preset.encoders[0], tmp_path / "encoder")
    (folder / "own.py").write_text(f"import os\nos.mkdir({str(tmp_path / 'made')!r})\n")
    return folder


def change(path, fields):
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


def has_run_code(folder):
    with suppress(PyramidError):
        shared_encoder(Transformer, str(folder), CPU)
    return (folder.parent / "made").exists()


@pytest.mark.parametrize(
    ("file", "fields"),
    [
        ("config.json", OWN),
        ("config.json", OWN | {"model_type": "own"}),
        ("tokenizer_config.json", OWN | {"tokenizer_class": "Own"}),
    ],
)
def test_auto_map_is_not_followed(folder, file, fields):
    change(folder / file, fields)
    assert not has_run_code(folder)


def test_config_cannot_trust_itself(folder):
    change(shutil.copytree(folder, folder / "inner") / "config.json", OWN | {"model_type": "own"})
    inner = {"model_type": "own", "_name_or_path": str(folder / "inner")}
    outer = {"model_type": "lightglue", "trust_remote_code": True, "keypoint_detector_config": inner}
    (folder / "config.json").write_text(json.dumps(outer))
    assert not has_run_code(folder)


@pytest.mark.parametrize("key", ["attn_implementation", "_attn_implementation_internal"])
def test_kernel_that_a_config_names_is_not_used(folder, key):
    change(folder / "config.json", {key: "someone/kernel"})
    assert Transformer(str(folder), CPU)._model.config._attn_implementation == "sdpa"


def test_pickled_weights_cannot_run_code(folder):
    (folder / "model.safetensors").unlink()
    torch.save({"weight": Harmful(folder.parent / "made")}, folder / "pytorch_model.bin")
    assert not has_run_code(folder)
