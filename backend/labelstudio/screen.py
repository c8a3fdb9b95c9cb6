"""The editor's screen in interactive mode: which regions it shows, and how to replace one of them."""

from collections.abc import Iterator, Mapping
from typing import Any

from .messages import Predict
from .results import LISTED_FIRST, by_region, regions

_LISTED_LAST = 10**9


def results_of(message: Predict, key: str) -> list[list[Any]]:
    """The results of each of the task's predictions or annotations."""
    rows = task.get(key) if isinstance(task := message.tasks[0], dict) else None
    results = (row.get("result") for row in (rows if isinstance(rows, list) else ()) if isinstance(row, dict))
    return [[each for each in result if isinstance(each, dict)] for result in results if isinstance(result, list)]


def saved_results(message: Predict, drawn: Mapping[str, list[Any]]) -> list[Any]:
    """Of the task's predictions and saved work, which may be another annotator's, the newest that best fits `drawn`."""
    labels = set(map(first_label, drawn.values()))

    def fit(results: list[Any]) -> int:
        saved = by_region(results)
        unsent = [region for region in saved.keys() - drawn.keys() if first_label(saved[region]) in labels]
        return len(saved.keys() & drawn.keys()) - len(unsent)

    predicted = [
        [each | {"origin": "prediction"} for each in results] for results in results_of(message, "predictions")
    ]
    return max(filter(None, [message.drafted, *reversed(predicted)]), key=fit, default=[])


def first_label(results: list[Any]) -> tuple[str, str]:
    """That of a region, with its object tag's name. The editor sends the regions that are alike in both."""
    name, *_, label = regions(results)[0]
    return name, label


def in_place_of(old: list[Any], result: dict[str, Any]) -> dict[str, Any]:
    """The result as it replaces the region with the `old` results, or as it adds one if there are none.

    The editor redraws a replaced region only if it keeps its `ouid` and, in a `<Text>`, has global offsets.
    """
    if not old:
        return result | {"ouid": _LISTED_LAST}
    if "startOffset" not in (value := result["value"]):
        result = result | {"globalOffsets": {"start": value["start"], "end": value["end"]}}
    return result | {"id": old[0].get("id"), "ouid": old[0].get("ouid", LISTED_FIRST)}


def again(result: dict[str, Any], before: list[Any]) -> dict[str, Any]:
    """A region on the screen, as it replaces itself. `before` are its results, if it came from us."""
    return in_place_of(before or [result | {"ouid": _LISTED_LAST}], result)


def other_results(added: list[Any], saved: list[Any]) -> Iterator[Any]:
    """The editor replaces a whole region, so what other control tags say of it is sent again."""
    own = {(str(each["id"]), each["from_name"]) for each in added}
    ids = {region for region, _ in own}
    for result in saved:
        match result:
            case {"id": str(region), "from_name": str(name)} if region in ids and (region, name) not in own:
                yield result
