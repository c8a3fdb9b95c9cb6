"""A trained model on disk: `model.json` and `weights.safetensors`."""

import json
import os
import shutil
import uuid
from pathlib import Path

import safetensors.torch
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError
from torch import Tensor

from .errors import PyramidError, explain, first_line
from .presets import Preset
from .tagging import Tag

FORMAT = 1
_DESCRIPTION = "model.json"
_WEIGHTS = "weights.safetensors"


class Description(BaseModel):
    """All that a model is, besides its weights."""

    format: int = FORMAT
    preset: Preset
    tags: list[Tag]
    crossing: bool  # whether crossing spans are suggested
    encoder_fingerprints: list[str]


def check_writable(folder: Path) -> None:
    """Refuse a place where saving would fail, or would destroy anything but an earlier model."""
    if folder.exists() and not (
        folder.is_dir() and {path.name for path in folder.iterdir()} <= {_DESCRIPTION, _WEIGHTS}
    ):
        raise PyramidError(f"{folder} holds something other than a model: choose a new or empty folder")
    if folder.resolve() == Path.cwd():
        raise PyramidError("the current folder cannot be replaced by a model: choose a folder inside it")
    parent = next(path for path in folder.resolve().parents if path.exists())
    if not (parent.is_dir() and os.access(parent, os.W_OK)):
        raise PyramidError(f"cannot write {folder}: {parent} is not a writable folder")


def write_folder(folder: Path, description: Description, weights: dict[str, Tensor]) -> None:
    """Write aside and rename, so that the folder is never seen half written."""
    check_writable(folder)
    folder = folder.resolve()
    aside = folder.with_name(f".{folder.name}.{uuid.uuid4().hex}")
    new, old = aside / "new", aside / "old"
    new.mkdir(parents=True)
    try:
        _write(new / _WEIGHTS, safetensors.torch.save({name: tensor.cpu() for name, tensor in weights.items()}))
        _write(new / _DESCRIPTION, json.dumps(description.model_dump(), indent=2).encode())
        if folder.exists():
            folder.rename(old)
        new.rename(folder)
    finally:
        if old.exists() and not folder.exists():
            old.rename(folder)
        shutil.rmtree(aside)


def read_folder(folder: Path) -> tuple[Description, dict[str, Tensor]]:
    if not (folder / _DESCRIPTION).is_file():
        raise PyramidError(f"{folder} is not a model folder: it has no {_DESCRIPTION}")
    try:
        fields = json.loads((folder / _DESCRIPTION).read_bytes())
        if isinstance(fields, dict) and fields.get("format", FORMAT) != FORMAT:
            raise PyramidError(f"{folder} has model format {fields['format']}, not {FORMAT}: upgrade pyramid-ner")
        return Description.model_validate(fields), safetensors.torch.load((folder / _WEIGHTS).read_bytes())
    except ValidationError as error:
        raise PyramidError(f"{folder / _DESCRIPTION} is damaged: {explain(error)}") from None
    except (ValueError, OSError, SafetensorError) as error:
        raise PyramidError(f"the model in {folder} is damaged: {first_line(error)}") from None


def _write(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
