"""A trained model on disk: `model.json` and `weights.safetensors`."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator
from itertools import chain, count
from pathlib import Path
from typing import Any

import safetensors.torch
from pydantic import BaseModel, Field, ValidationError
from safetensors import SafetensorError
from torch import Tensor

from ..atomic import replacing
from ..errors import DamagedError, PyramidError, explain, first_line
from ..presets import Preset
from ..scoring.calibration import Calibration
from ..scoring.nesting import Counts
from ..scoring.scorer import Scorer
from ..text import Cuts
from ..text.decisions import PhraseRule
from .cells import SpanClass
from .chooser import ChoiceClasses
from .describer import DetailClasses
from .upgrade import upgrade

FORMAT = 3
_DESCRIPTION = "model.json"
_WEIGHTS = "weights.safetensors"
_CARD = "README.md"
CONCEPTS = "concepts"  # the folder of its linker


class ConceptSettings(BaseModel, frozen=True):
    labels: list[str] | None = None  # if only spans with these get a concept


class Description(BaseModel):
    """All that a model is, besides its weights."""

    format: int = FORMAT
    preset: Preset
    tags: list[SpanClass]  # the span classes
    crossing: bool  # whether crossing spans are suggested
    encoder_hashes: list[str]
    bundled: bool = False  # whether the preset names its encoders by paths inside the folder
    weights_sha256: str = ""  # empty unless the model was loaded from a folder
    details: DetailClasses | None = None  # if it has learned relations or attributes
    choices: ChoiceClasses | None = None  # if it has learned choices for the whole text
    concepts: ConceptSettings | None = None  # if it has a linker
    cuts: Cuts | None = Field(default=None, repr=False)  # if it has learned spans inside words
    nesting: Counts = Field(default=[], repr=False)  # in what it has learned
    calibration: Calibration
    scorer: Scorer = Field(repr=False)
    threshold: float = Field(ge=0, le=1)  # the chance from which a span is given
    decided: list[PhraseRule] = Field(default=[], repr=False)  # by the lead of the project that it was exported from


def encoder_place(index: int) -> str:
    """In an exported folder."""
    return f"encoders/{index}"


def holds_model(folder: Path) -> bool:
    """Also a damaged one, which has lost one of its two files."""
    names = {path.name for path in folder.iterdir()} if folder.is_dir() else set()
    return bool(names) and (names >= {_DESCRIPTION, _WEIGHTS} or names < {_DESCRIPTION, _WEIGHTS})


def check_writable(folder: Path) -> None:
    """Refuse a place where saving would fail, or which is neither empty nor a model's."""
    if folder.exists() and not holds_model(folder) and (not folder.is_dir() or any(folder.iterdir())):
        raise PyramidError(f"{folder} holds something other than a model: choose a new or empty folder")
    if folder.resolve() == Path.cwd():
        raise PyramidError("the current folder cannot be replaced by a model: choose a folder inside it")
    parent = next(path for path in folder.resolve().parents if path.exists())
    if not (parent.is_dir() and os.access(parent, os.W_OK)):
        raise PyramidError(f"cannot write {folder}: {parent} is not a writable folder")


def write_folder(
    folder: Path,
    description: Description,
    weights: dict[str, Tensor],
    card: str = "",
    add: Callable[[Path], None] = lambda _: None,
) -> None:
    """An earlier model there is replaced, and whatever else was in its folder stays. `add` may write more files."""
    check_writable(folder)
    folder = folder.resolve()
    with replacing(folder, lambda old: _move_the_rest(old, folder, {old / name for name in _own_names(old)})) as new:
        new.mkdir()
        content = safetensors.torch.save({name: tensor.cpu() for name, tensor in weights.items()})
        fields = description.model_dump(exclude_none=True) | {"format": FORMAT, "weights_sha256": _checksum(content)}
        if card:
            fields["card_sha256"] = _checksum(card.encode())
            _write(new / _CARD, card.encode())
        _write(new / _WEIGHTS, content)
        _write(new / _DESCRIPTION, json.dumps(fields, indent=2).encode())
        add(new)


def _own_names(folder: Path) -> Iterator[str]:
    """What was written there with the model. A card that has been edited since is the user's."""
    yield from (_DESCRIPTION, _WEIGHTS)
    try:
        fields: dict[str, Any] = upgrade(json.loads((folder / _DESCRIPTION).read_bytes()))
        if fields.get("bundled"):
            yield from map(encoder_place, range(len(fields["encoder_hashes"])))
        if "concepts" in fields:
            yield CONCEPTS
        if fields["card_sha256"] == _checksum((folder / _CARD).read_bytes()):
            yield _CARD
    except (OSError, ValueError, KeyError, TypeError, AttributeError):  # it has no card, or is damaged
        return


def _move_the_rest(old: Path, new: Path, own: set[Path]) -> None:
    """A name that is taken gets a number, as in `README.1.md`."""
    for path in set(old.iterdir()) - own:
        if any(each.parent == path for each in own) and path.is_dir() and not path.is_symlink():
            _move_the_rest(path, new / path.name, own)
            continue
        names = chain([path.name], (f"{path.stem}.{number}{path.suffix}" for number in count(1)))
        new.mkdir(exist_ok=True)
        path.rename(next(new / name for name in names if not os.path.lexists(new / name)))


def read_folder(folder: Path) -> tuple[Description, dict[str, Tensor]]:
    if not (folder / _DESCRIPTION).is_file():
        raise DamagedError(f"{folder} is not a model folder: it has no {_DESCRIPTION}")
    try:
        fields = json.loads((folder / _DESCRIPTION).read_bytes())
        if isinstance(fields, dict) and fields.get("format", FORMAT) not in range(1, FORMAT + 1):
            raise PyramidError(f"{folder} has model format {fields['format']}, which is unknown: upgrade pyramid-ner")
        description, content = Description.model_validate(upgrade(fields)), (folder / _WEIGHTS).read_bytes()
        if _checksum(content) != description.weights_sha256:
            raise ValueError(f"{_WEIGHTS} does not match its checksum")
        if description.bundled:
            preset = description.preset.with_encoders(lambda name: str((folder / name).resolve()))
            description = description.model_copy(update={"preset": preset, "bundled": False})
        return description, safetensors.torch.load(content)
    except ValidationError as error:
        raise DamagedError(f"{folder / _DESCRIPTION} is damaged: {explain(error)}") from None
    except (ValueError, OSError, SafetensorError) as error:
        raise DamagedError(f"the model in {folder} is damaged: {first_line(error)}") from None


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _write(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
