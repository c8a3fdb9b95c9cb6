"""Presets: every setting of a model and of its training, read from TOML."""

import tomllib
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from ..errors import PyramidError, explain

_BUILT_IN = Path(__file__).parent


class Preset(BaseModel):
    """The settings, each described in `default.toml`."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)

    encoder: str = Field(min_length=1)
    segment: int = Field(ge=8)

    width: int = Field(ge=2, multiple_of=2)
    heads: int = Field(ge=1)
    depth: int = Field(ge=1)
    dropout: float = Field(ge=0, lt=1)

    learning_rate: float = Field(gt=0)
    weight_decay: float = Field(ge=0)
    batch_tokens: int = Field(ge=1)
    steps: int = Field(ge=1)
    min_epochs: int = Field(ge=1)

    threshold: float = Field(gt=0, lt=1)

    @model_validator(mode="after")
    def _heads_share_the_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"width ({self.width}) must be a multiple of heads ({self.heads})")
        return self


def load_preset(name: str) -> Preset:
    """Read a built-in preset or a TOML file. What it leaves out is taken from `default`."""
    built_in = {path.stem: path for path in sorted(_BUILT_IN.glob("*.toml"))}
    path = built_in.get(name, Path(name).expanduser())
    if not path.is_file():
        raise PyramidError(f"there is no preset {name!r}: name a TOML file or one of {', '.join(built_in)}")
    settings = _read(built_in["default"]) | _read(path)
    try:
        preset = Preset.model_validate(settings)
    except ValidationError as error:
        raise PyramidError(f"{path}: {explain(error)}") from None
    folder = path.parent / Path(preset.encoder).expanduser()
    return preset.model_copy(update={"encoder": str(folder.resolve())}) if folder.is_dir() else preset


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise PyramidError(f"{path} is not valid TOML in UTF-8: {error}") from None
