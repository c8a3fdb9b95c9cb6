"""A project's own settings, typed as JSON into Label Studio's "extra params"."""

import difflib
import json
from functools import cached_property, lru_cache
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from ...model.errors import explain
from ...model.scoring.nesting import Policy
from .config import ConfigError

Threshold = Annotated[float, Field(gt=0, le=1)]

AFFECT_LEARNING = {"label_map", "leave_out_annotators", "leave_out_random", "review_annotations", "weigh_annotators"}
AFFECT_QUALITY = {"threshold", "thresholds", "hide_labels", "nesting"}
AFFECT_SUGGESTIONS = {*AFFECT_QUALITY, "blind_share"}


class Options(BaseModel):
    """A key that is like none of these may be left over from another backend, so it is only remarked on."""

    model_config = ConfigDict(frozen=True, strict=True, extra="allow")

    preset: Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$")] | None = None  # a name, never a path
    threshold: Threshold | None = None
    thresholds: dict[str, Threshold] = {}
    nesting: Policy | None = None
    hide_labels: list[str] = []
    label_map: dict[str, str] = {}
    leave_out_annotators: list[int] = []
    leave_out_random: bool = True
    retrain_every: int = Field(1, ge=1, le=1_000_000)
    ranking: bool = True
    self_training: bool = True
    review_annotations: bool = True
    review_tab: bool = True
    weigh_annotators: bool = True
    blind_share: float = Field(0, ge=0, le=1)

    def rename(self, label: str) -> str:
        """Follow the label map to its end."""
        return self._last_names.get(label, label)

    @cached_property
    def _last_names(self) -> dict[str, str]:
        steps = {old: [new] for old, new in self.label_map.items() if old != new}
        last: dict[str, str] = {}
        for label in TopologicalSorter(steps).static_order():  # each comes after its new name
            last[label] = last.get(self.label_map.get(label, label), label)
        return last

    @property
    def labels_named(self) -> list[str]:
        return [*self.thresholds, *self.hide_labels, *self.label_map.values()]

    def to_store(self) -> str:
        """Without the values of unknown keys, which may be secrets."""
        fields = self.model_dump(exclude_unset=True) | dict.fromkeys(self.model_extra or ())
        return json.dumps(fields) if fields else ""

    @model_validator(mode="after")
    def _map_has_an_end(self) -> Self:
        try:
            self.rename("")
        except CycleError as error:
            raise ValueError(f"label_map goes round in a circle from {error.args[1][0]!r}") from None
        return self


@lru_cache(maxsize=256)
def parse_options(text: str) -> Options:
    try:
        fields = json.loads(text.strip() or "null")
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"the extra params are not valid JSON: {error}") from None
    if not isinstance(fields, dict | None):
        raise ConfigError('the extra params must be a JSON object, such as {"threshold": 0.6}')
    for key in (fields or {}).keys() - Options.model_fields.keys():
        if close := difflib.get_close_matches(key.lower(), Options.model_fields, 1):
            raise ConfigError(f"the extra params have the unknown key {key!r}: did you mean {close[0]!r}?")
    try:
        return Options.model_validate(fields or {})
    except ValidationError as error:
        raise ConfigError(f"bad extra params: {explain(error)}") from None


def changed_options(text: str, names: set[str]) -> dict[str, object]:
    """Of those named, the ones that do not have their default."""
    return parse_options(text).model_dump(mode="json", include=names, exclude_defaults=True)
