"""Results, which are the lists of regions in annotations and predictions."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from typing import Any, NamedTuple

LABEL_KINDS = "labels", "hypertextlabels", "paragraphlabels"
"""The control tags that always mark spans, in lower case: the `type` of their results, and the key of the labels."""

TAXONOMY = "taxonomy"
PATH_SEPARATOR = " / "
_UNITS_IN_A_TURN = 2**32  # more than any has
POSITION = {"start", "end", "startOffset", "endOffset", "globalOffsets"}  # and not the words, which may be erased

LISTED_FIRST = 0
"""A suggested region's `ouid`, by which the editor orders regions. We must know it to replace the region later."""

Region = tuple[str, int, int, str]
"""An object tag's name, the two numbers of an `extent`, and a label as it is written."""


class Suggestion(NamedTuple):
    """What we suggest for one task."""

    result: list[dict[str, Any]]
    warning: str | None = None  # why a text of the task was not read
    withheld: bool = False  # whether the task is served without it
    proposals: Sequence[tuple[Any, ...]] = ()  # all that could have been shown, for the scorer to learn from

    @property
    def shown(self) -> list[dict[str, Any]]:
        if self.withheld:
            return []
        return [{"ouid": LISTED_FIRST} | each if "id" in each else each for each in self.result]

    def as_prediction(self, model_version: str) -> dict[str, Any]:
        score = round(fmean([region["score"] for region in self.shown if "score" in region] or [0]), 4)
        warning = {"warning": self.warning} if self.warning else {}
        return {"result": self.shown, "score": score, "model_version": model_version, **warning}


def turn_range(value: Any) -> tuple[tuple[int, int], tuple[int, int]] | None:
    """For a region of a dialogue, the turn and the offset in it at which it starts, and those at which it ends."""
    match value:
        case {"start": first, "end": last, "startOffset": int(start), "endOffset": int(end)}:
            if all(re.fullmatch("[0-9]{1,9}", str(turn)) for turn in (first, last)):
                return (int(first), start), (int(last), end)
    return None


def extent(value: Any) -> tuple[int, int] | None:
    """A position as two numbers that need no text. They tell whether regions coincide or overlap, and no more."""
    if ends := turn_range(value):
        (first, start), (last, end) = ends
        return first * _UNITS_IN_A_TURN + start, last * _UNITS_IN_A_TURN + end
    match value:
        case {"globalOffsets": {"start": int(start), "end": int(end)}} | {"start": int(start), "end": int(end)}:
            return start, end
    return None


def written_labels(value: Any) -> list[Any] | None:
    """The labels in a result's `value`, if it has a list of them. A taxonomy's path is joined into one."""
    for kind in (*LABEL_KINDS, TAXONOMY) if isinstance(value, dict) else ():
        if isinstance(names := value.get(kind), list):
            return [PATH_SEPARATOR.join(map(str, name)) if isinstance(name, list) else name for name in names]
    return None


def labelling(results: Iterable[Any]) -> Iterator[dict[str, Any]]:
    """The results that label a range, whatever the config. A taxonomy on a region with labels only describes it."""
    valued = [each for each in results if isinstance(each, dict) and isinstance(each.get("value"), dict)]
    labelled = {str(each.get("id")) for each in valued if not each["value"].keys().isdisjoint(LABEL_KINDS)}
    for result in valued:
        if not result["value"].keys().isdisjoint(LABEL_KINDS):
            yield result
        elif {TAXONOMY, "start"} <= result["value"].keys():
            if (id_ := result.get("id")) is None or str(id_) not in labelled:
                yield result
            labelled.add(str(id_))


def regions(results: Iterable[Any]) -> list[Region]:
    """Each label of each region as it is written, whatever the config."""
    return [
        (result["to_name"], *where, name)
        for result in labelling(results)
        if isinstance(result.get("to_name"), str) and (where := extent(result["value"]))
        for name in written_labels(result["value"]) or ()
        if isinstance(name, str)
    ]


def without_labels(region: dict[str, Any]) -> dict[str, Any]:
    """The rest of its value, which every other result about that region repeats."""
    return {key: value for key, value in region["value"].items() if key != region["type"]}


def places_lacking(results: list[Any], others: list[Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """The object tag and the position of each labelled range that `others` do not have with the same labels."""
    there = set(regions(others))
    for each in labelling(results):
        if not there.issuperset(regions([each])):
            yield each["to_name"], {key: value for key, value in each["value"].items() if key in POSITION}


def began_from_a_prediction(results: Iterable[Any]) -> bool:
    return any(isinstance(each, dict) and str(each.get("origin")).startswith("prediction") for each in results)


def by_region(results: Iterable[Any]) -> dict[str, list[Any]]:
    """The results that are labelled ranges, by their region's id."""
    grouped = defaultdict(list)
    for result in labelling(results):
        if regions([result]):
            grouped[str(result.get("id"))].append(result)
    return grouped


def count_spans(results: Iterable[Any]) -> Counter[str]:
    """How many spans the results have on each object tag, whether or not they can be read."""
    counts = Counter[str]()
    for result in labelling(results):
        counts[str(result.get("to_name"))] += len(written_labels(result["value"]) or ())
    return counts
