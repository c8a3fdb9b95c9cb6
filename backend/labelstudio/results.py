"""Results, which are the lists of regions in annotations and predictions."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from .config import Config

Region = tuple[str, int, int, str]
"""An object tag's name, a start, an end and a label."""


class Suggestion(NamedTuple):
    """What we suggest for one task."""

    result: list[dict[str, Any]]
    warning: str | None = None  # why a text of the task was not read
    withheld: bool = False  # whether the task is served without it
    proposals: Sequence[tuple[Any, ...]] = ()  # each a `Region`, its source and its context

    @property
    def shown(self) -> list[dict[str, Any]]:
        return [] if self.withheld else self.result

    def as_prediction(self, model_version: str) -> dict[str, Any]:
        score = round(fmean([region["score"] for region in self.shown] or [0]), 4)
        warning = {"warning": self.warning} if self.warning else {}
        return {"result": self.shown, "score": score, "model_version": model_version, **warning}


def regions(results: Iterable[Any]) -> list[Region]:
    """Each label of each region as it is written, whatever the config."""
    found = []
    for result in results:
        match result:
            case {"to_name": str(text), "value": {"start": int(start), "end": int(end), "labels": list(names)}}:
                found += [(text, start, end, name) for name in names if isinstance(name, str)]
    return found


def began_from_a_prediction(results: Iterable[Any]) -> bool:
    return any(isinstance(each, dict) and str(each.get("origin")).startswith("prediction") for each in results)


def by_region(results: Iterable[Any]) -> dict[str, list[Any]]:
    """The results that are labelled ranges, by their region's id."""
    grouped = defaultdict(list)
    for result in results:
        if regions([result]):
            grouped[str(result.get("id"))].append(result)
    return grouped


def count_strays(config: Config, results: Iterable[Any]) -> int:
    """How many regions are on none of the config's texts."""
    names = [tag.name for tag in config]
    labelled = (result for result in results if isinstance(result, dict) and result.get("type") == "labels")
    return sum(region.get("to_name") not in names for region in labelled)
