"""A trained model on disk: `model.json` and `weights.safetensors`."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Callable
from pathlib import Path

import safetensors.torch
from pydantic import BaseModel, Field, ValidationError
from safetensors import SafetensorError
from torch import Tensor

from ..errors import DamagedError, PyramidError, explain, first_line
from ..presets import Preset
from ..text import Calibration, Cuts
from ..text.nesting import Rows
from .cells import SpanClass
from .describer import DetailClasses

FORMAT = 2
_DESCRIPTION = "model.json"
_WEIGHTS = "weights.safetensors"


class Description(BaseModel):
    """All that a model is, besides its weights."""

    format: int = FORMAT
    preset: Preset
    tags: list[SpanClass]  # the span classes
    crossing: bool  # whether crossing spans are suggested
    encoder_fingerprints: list[str]
    encoder_hashes: list[str] = []  # the first release wrote none
    bundled: bool = False  # whether the preset names its encoders by paths inside the folder
    weights_sha256: str = ""  # empty unless the model was loaded from a folder
    details: DetailClasses | None = None  # if it has learned relations or attributes
    cuts: Cuts | None = Field(default=None, repr=False)  # if it has learned spans inside words
    nesting: Rows = Field(default=[], repr=False)  # in what it has learned; format 1 has neither this nor the next
    calibration: Calibration | None = None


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


def write_folder(
    folder: Path, description: Description, weights: dict[str, Tensor], add: Callable[[Path], None] = lambda _: None
) -> None:
    """Write aside and rename, so that the folder is never seen half written. `add` may put more files in it."""
    check_writable(folder)
    folder = folder.resolve()
    aside = folder.with_name(f".{folder.name}.{uuid.uuid4().hex}")
    new, old = aside / "new", aside / "old"
    new.mkdir(parents=True)
    try:
        content = safetensors.torch.save({name: tensor.cpu() for name, tensor in weights.items()})
        fields = description.model_dump(exclude_none=True) | {
            "format": FORMAT,
            "weights_sha256": hashlib.sha256(content).hexdigest(),
        }
        _write(new / _WEIGHTS, content)
        _write(new / _DESCRIPTION, json.dumps(fields, indent=2).encode())
        add(new)
        if folder.exists():
            folder.rename(old)
        new.rename(folder)
    finally:
        if old.exists() and not folder.exists():
            old.rename(folder)
        shutil.rmtree(aside)


def read_folder(folder: Path) -> tuple[Description, dict[str, Tensor]]:
    if not (folder / _DESCRIPTION).is_file():
        raise DamagedError(f"{folder} is not a model folder: it has no {_DESCRIPTION}")
    try:
        fields = json.loads((folder / _DESCRIPTION).read_bytes())
        if isinstance(fields, dict) and fields.get("format", FORMAT) not in range(1, FORMAT + 1):
            raise PyramidError(f"{folder} has model format {fields['format']}, which is unknown: upgrade pyramid-ner")
        description, content = Description.model_validate(fields), (folder / _WEIGHTS).read_bytes()
        if hashlib.sha256(content).hexdigest() != description.weights_sha256:
            raise ValueError(f"{_WEIGHTS} does not match its checksum")
        if description.bundled:
            preset = description.preset.with_encoders(lambda name: str((folder / name).resolve()))
            description = description.model_copy(update={"preset": preset, "bundled": False})
        return description, safetensors.torch.load(content)
    except ValidationError as error:
        raise DamagedError(f"{folder / _DESCRIPTION} is damaged: {explain(error)}") from None
    except (ValueError, OSError, SafetensorError) as error:
        raise DamagedError(f"the model in {folder} is damaged: {first_line(error)}") from None


def _write(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
