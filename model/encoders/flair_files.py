"""Flair language models on disk. Flair's own files are pickles, and its own loader would run any code in one."""

import json
import pickle
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import safetensors.torch
import torch
from torch.serialization import _is_torchscript_zip, _is_zipfile

_SIZES = "hidden_size", "nlayers", "embedding_size", "nout"
_SETTINGS = "is_forward_lm", *_SIZES, "document_delimiter", "recurrent_type"
_HARMLESS = {
    "collections.OrderedDict",
    "collections.defaultdict",
    "builtins.int",
    "flair.data.Dictionary",
    "torch.FloatStorage",
    "torch._utils._rebuild_tensor_v2",
}


class _DataOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}" not in _HARMLESS:
            raise pickle.UnpicklingError(f"it holds {module}.{name}, which is no part of a language model")
        return super().find_class(module, name)


def read_language_model(path: Path) -> Any:
    from flair.data import Dictionary
    from flair.models import LanguageModel

    if path.is_dir():
        state = json.loads((path / "settings.json").read_bytes())
        state["dictionary"] = Dictionary(add_unk=False)
        weights = safetensors.torch.load_file(path / "model.safetensors")
        for character in state["characters"]:
            state["dictionary"].add_item(character)
        state["dictionary"].add_unk = "<unk>" in state["characters"]
    else:
        state = _unpickled(path)
        weights = state["state_dict"]
    settings = {name: state[name] for name in _SETTINGS if name in state}
    model = LanguageModel(state["dictionary"], has_decoder=False, **settings)
    model.load_state_dict({name: weight for name, weight in weights.items() if not name.startswith("decoder.")})
    return model.eval()


def _unpickled(path: Path) -> Any:
    """torch's own `weights_only` cannot read the pickle protocol that flair writes."""
    module = SimpleNamespace(__name__="pickle", Unpickler=_DataOnly)
    module.load = lambda file, **how: _DataOnly(file, **how).load()
    with path.open("rb") as file:
        # By these very checks `torch.load` knows TorchScript, which it would run without asking the unpickler.
        if _is_zipfile(file) and _is_torchscript_zip(torch.PyTorchFileReader(str(path))):
            raise pickle.UnpicklingError("it is a TorchScript program, which is no language model")
        return torch.load(file, map_location="cpu", pickle_module=module, weights_only=False)


def write_language_model(model: Any, folder: Path) -> None:
    """As JSON and safetensors."""
    folder.mkdir()
    settings = {name: getattr(model, name) for name in _SETTINGS} | {"characters": model.dictionary.get_items()}
    (folder / "settings.json").write_text(json.dumps(settings))
    weights = {name: weight.cpu().clone() for name, weight in model.state_dict().items()}
    (folder / "model.safetensors").write_bytes(safetensors.torch.save(weights))  # `save_file` ignores the umask
