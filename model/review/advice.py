"""A review's figures as sentences, for the terminal and the lead's pages."""

from collections.abc import Iterator, Sequence
from typing import Any

from .. import constants
from ..linking.documents import as_typed
from ..text.scores import DETAILS
from .findings import Finding

_LABELS_NAMED = _VERSIONS_NAMED = 10
_HELD_BY_SOURCES = {"examples": ("text", "texts"), "project": ("text", "texts"), "vocabulary": ("concept", "concepts")}


def percent(share: float | None, interval: Sequence[float] | None = None) -> str:
    within = f" ({100 * interval[0]:.0f} to {100 * interval[1]:.0f})" if interval else ""
    return "\N{EN DASH}" if share is None else f"{share:.0%}{within}"


def edits_rows(work_saved: dict[str, Any], annotators: list[dict[str, Any]]) -> Iterator[tuple[str, dict[str, Any]]]:
    """The edits of each label, each annotator and the last versions, under a heading."""
    people = {
        str(each["id"]): each["name"] + " (accepts unread)" * (each["concern"] == "unread") for each in annotators
    }
    yield from ((f"Label {name}", row) for name, row in work_saved["labels"].items())
    yield from detail_rows(work_saved)
    yield from ((people.get(name, f"Annotator {name}"), row) for name, row in work_saved["annotators"].items())
    yield from ((f"Version {name}", row) for name, row in list(work_saved["versions"].items())[-_VERSIONS_NAMED:])


def detail_rows(figures: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Of scores or of edits: those of each sort of detail and of each of its kinds, under a heading."""
    for sort in filter(figures.__contains__, DETAILS):
        yield f"All {sort}", figures[sort]
        yield from ((kind[0].upper() + kind[1:], row) for kind, row in figures[sort]["labels"].items())


def about_annotators(annotators: list[dict[str, Any]]) -> Iterator[str]:
    """One sentence for each who is named."""
    others = [each for each in annotators if not each["concern"]]
    usual = sum(each["error_rate"] * each["spans"] for each in others) / (sum(each["spans"] for each in others) or 1)
    for each in annotators:
        rates = f"{each['error_rate']:.0%} against the others' {usual:.0%}"
        faults = {
            "errors": f"has an error rate of {rates}",
            "own_rules": f"labels differently from the others ({rates}), and may follow other guidelines",
            "unread": "seems to accept suggestions without reading them",
        }
        if each["concern"]:
            counts_less = "; that work counts for less" * (each["weight"] < 1)
            yield f"{each['name']} {faults[each['concern']]}{counts_less}"


def about_finding(finding: Finding) -> str:
    """`finding` is in its context."""
    label, proposed = finding["label"], finding["proposed"]
    if "concept" in finding:
        meant = finding["proposed_concept"] and as_typed(finding["proposed_concept"], finding["proposed_concept_name"])
        return f"“{finding['concept']:.200}” is not in the vocabulary; perhaps {meant or 'no concept'}"
    if "decision" in finding:
        decided = proposed["label"] if proposed else "not marked"
        return f"{label or 'Not marked'}, against the decision that it is {decided}"
    if proposed is None:
        return f"{label}, but perhaps no entity"
    if label is None:
        return f"Not marked, but perhaps {proposed['label']}"
    if proposed["label"] == label:
        return f"{label}, but perhaps “{proposed['text']}”"
    times = finding["elsewhere"].get(proposed["label"])
    return f"{label}, but " + (
        f"{proposed['label']} {_times(times)} elsewhere" if times else f"perhaps {proposed['label']}"
    )


def about_option(option: dict[str, Any]) -> str:
    """Of a dispute that is in its context."""
    if "concept" in option:
        concept = option["concept"] and as_typed(option["concept"], option["concept_name"])
        return f"“{option['span']['text']}” {f'stands for {concept}' if concept else 'has no concept'}"
    return f"“{span['text']}” is {span['label']}" if (span := option["span"]) else "Not marked"


def about_quality(quality: dict[str, Any] | None) -> Iterator[str]:
    if quality:
        right, found = percent(quality["precision"]), percent(quality["recall"])
        f1 = percent(quality["f1"], quality["f1_interval"])
        yield f"On the open tasks, about {right} of the suggestions are right and {found} of the entities are found"
        yield f"That is an F1 of {f1}"
        yield from quality["notes"]


def about_outlook(review: dict[str, Any]) -> Iterator[str]:
    if forecast := review["forecast"]:
        gain, low, high = (f"{100 * each:.1f}" for each in (forecast["gain"], *forecast["interval"]))
        pays = forecast["gain"] >= constants.WORTH_GOING_ON
        advice = "It is worth annotating more" if pays else "More texts of the same kind would help little"
        yield f"{advice}: twice the annotations would add about {gain} points of F1 ({low} to {high})"
    if lacking := [f"{label} ({count})" for label, count in review["lacking_examples"].items()]:
        more = f", and {len(lacking) - _LABELS_NAMED} more" * (len(lacking) > _LABELS_NAMED)
        names = ", ".join(lacking[:_LABELS_NAMED])
        yield f"Labels with fewer than {constants.EXAMPLES_OF_A_LABEL} examples: {names}{more}"


def about_blind_tasks(blind: dict[str, Any] | None) -> Iterator[str]:
    if blind is None:
        return
    f1 = percent(blind["score"]["f1"], blind["score"]["f1_interval"])
    yield f"{blind['tasks']} tasks were served without suggestions. There, the suggestions would have had an F1 of {f1}"
    if sway := blind["sway"]:
        value, low, high = (f"{100 * each:+.0f}" for each in (sway["value"], *sway["interval"]))
        yield f"Where people saw the suggestions, that F1 differs by {value} points ({low} to {high})"
    if speed := blind["speed_up"]:
        value, low, high = (f"{each:.2f}" for each in (speed["value"], *speed["interval"]))
        yield f"With suggestions, people work {value} times as fast ({low} to {high})"


def about_a_source(source: dict[str, Any]) -> str:
    one, several = _HELD_BY_SOURCES.get(source["kind"], ("entry", "entries"))
    parts = [
        f"{source['size']:,} {one if source['size'] == 1 else several}" if source["size"] else "",
        f"{source['calls']:,} of {source['budget']:,} calls" if source["budget"] else "",
        "no longer asked, as the project's model is as good" * source["retired"],
        source["message"],
    ]
    return "; ".join(filter(None, parts))


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")
