"""Presets: every setting of a model and of its training, read from TOML."""

import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from ..errors import PyramidError, explain
from ..scoring.nesting import Policy

_BUILT_IN = Path(__file__).parent

Name = Annotated[str, Field(min_length=1)]


class Preset(BaseModel):
    """The settings, each described in `default.toml`."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)

    encoders: list[Name]
    encoder_layers: int = Field(default=0, ge=0)
    flair: list[Name]
    word_vectors: str
    character_width: int = Field(ge=0, multiple_of=2)
    form_width: int = Field(default=0, ge=0)  # a model folder may lack these two
    form_dropout: float = Field(default=0, ge=0, lt=1)
    character_dropout: float = Field(default=0, ge=0, lt=1)
    always_reduce: bool = True
    standardise: bool
    segment: int = Field(ge=8)

    decoder: Literal["attention", "basic", "full"]
    width: int = Field(ge=2, multiple_of=2)
    depth: int = Field(ge=1)
    dropout: float = Field(ge=0, lt=1)
    layer_norm: bool
    shared_weights: bool
    span_width: int = Field(ge=0, multiple_of=2)
    shortcut: bool
    token_dropout: float = Field(ge=0, lt=1)
    heads: int = Field(ge=1)
    head_and_tail: bool
    attention_relu: bool
    merge: Literal["convolution", "mean", "max"]
    end_pairs: bool

    initial_weights: Literal["torch", "glorot"] = "torch"
    batch_loss: Literal["mean", "sum"] = "mean"
    optimiser: Literal["adamw", "sgd"]
    learning_rate: float = Field(gt=0)
    weight_decay: float = Field(ge=0)
    schedule: Literal["linear", "inverse-time", "exponential"]
    decay_rate: float = Field(ge=0, lt=1)
    batch_size: int = Field(ge=1)
    batch_unit: Literal["tokens", "windows"]
    steps: int = Field(ge=0)
    min_epochs: int = Field(ge=1)
    edge_loss: float = Field(ge=0)
    swap: float = Field(ge=0, le=1)
    patience: int = Field(ge=0)
    own_lane: bool = False

    threshold: Annotated[float, Field(gt=0, lt=1)] | Literal["argmax"]
    crossing: Literal["if-seen", "always"]
    nesting: Policy = "as-seen"

    def with_encoders(self, rename: Callable[[str], str]) -> Self:
        """The same, with another name for each frozen part."""
        lists = {"encoders": [*map(rename, self.encoders)], "flair": [*map(rename, self.flair)]}
        return self.model_copy(update=lists | {"word_vectors": self.word_vectors and rename(self.word_vectors)})

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if self.decoder == "attention" and (width := self.span_width or self.width) % self.heads:
            name = "span_width" if self.span_width else "width"
            raise ValueError(f"{name} ({width}) must be a multiple of heads ({self.heads})")
        if not (self.encoders or self.flair or self.word_vectors or self.character_width):
            raise ValueError("one of encoders, flair, word_vectors and character_width must be set")
        return self


def load_preset(name: str) -> Preset:
    """Read a built-in preset or a TOML file. What it leaves out is taken from its `base`, or else from `default`."""
    path = _find(name, Path())
    try:
        return Preset.model_validate(_settings(path, ()))
    except ValidationError as error:
        raise PyramidError(f"{path}: {explain(error)}") from None


def presets_in(folder: Path = _BUILT_IN) -> dict[str, Path]:
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def _find(name: str, folder: Path) -> Path:
    built_in = presets_in()
    path = built_in.get(name, folder / Path(name).expanduser())
    if not path.is_file():
        raise PyramidError(f"there is no preset {name!r}: name a TOML file or one of {', '.join(built_in)}")
    return path.resolve()


def _settings(path: Path, heirs: tuple[Path, ...]) -> dict[str, Any]:
    if path in heirs:
        raise PyramidError(f"{path} is its own base")
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise PyramidError(f"{path} is not valid TOML in UTF-8: {error}") from None
    for key in settings.keys() & {"encoders", "flair", "word_vectors"}:
        settings[key] = _located(settings[key], path.parent)
    if path == _find("default", Path()):
        return settings
    return _settings(_find(str(settings.pop("base", "default")), path.parent), (*heirs, path)) | settings


def _located(name: Any, folder: Path) -> Any:
    """A name that is a path from the preset's folder becomes absolute, so that the model works from anywhere."""
    if isinstance(name, list):
        return [_located(each, folder) for each in name]
    if isinstance(name, str) and name and (path := folder / Path(name).expanduser()).exists():
        return str(path.resolve())
    return name
