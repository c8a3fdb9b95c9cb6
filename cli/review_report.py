"""A review as tables."""

from collections.abc import Iterable
from typing import Any

from ..model.review.advice import (
    about_annotators,
    about_blind_tasks,
    about_finding,
    about_option,
    about_outlook,
    percent,
)
from .console import print_table, say

_FINDINGS = 50

Table = tuple[list[str], list[list[Any]]]


def print_review(review: dict[str, Any]) -> None:
    from ..backend.projects.review import finds_nothing

    sentences = *about_annotators(review["annotators"]), *about_outlook(review), *about_blind_tasks(review["blind"])
    for sentence in filter(None, [review.get("message"), review.get("caution"), *sentences]):
        say(f"{sentence}.")
    if not review["annotators"]:
        return
    names = {each["id"]: each["name"] for each in review["annotators"]}
    findings = [
        [
            each["task"],
            quoted(each),
            about_finding(each),
            names.get(each["annotator"], each["annotator"]),
            percent(each["score"]),
            *[each["id"]] * ("reviewed_at" in review),
        ]
        for each in review["findings"][:_FINDINGS]
    ]
    headers = ["Task", "Text", "Finding", "Annotator", "Chance", *["Id"] * ("reviewed_at" in review)]
    for table in (annotators_table(review["annotators"]), (headers, findings)):
        if table[1]:
            say()
            print_table(*table)
    if (more := review["open_findings"] - len(findings)) or finds_nothing(review):
        say()
        say(f"--json has {more} more findings." if more else "No annotation looks wrong.")
    if review["disputes"]:
        say()
        print_table(*_disputes_table(review["disputes"][:_FINDINGS], names, "reviewed_at" in review))
        say(f"Annotators differ in {review['open_disputes']} places. A star marks the reading that counts for now.")


def quoted(place: dict[str, Any]) -> str:
    return f"{place['before']}[{place['text']}]{place['after']}".replace("\n", " ")


def _disputes_table(disputes: Iterable[dict[str, Any]], names: dict[Any, str], with_ids: bool) -> Table:
    rows = [
        [
            *(("", "") if index else (each["task"], quoted(each))),
            about_option(option) + " *" * option["holds"],
            ", ".join(str(names.get(who, who)) for who in option["annotators"]),
            percent(option["chance"]),
            *[option["id"]] * with_ids,
        ]
        for each in disputes
        for index, option in enumerate(each["options"])
    ]
    return ["Task", "Dispute", "Reading", "Given by", "Chance", *["Id"] * with_ids], rows


def annotators_table(annotators: Iterable[dict[str, Any]]) -> Table:
    rows = [
        [
            each["name"]
            + f" (id {each['id']})" * (str(each["id"]) not in each["name"].split() and each["id"] is not None),
            each["tasks"],
            percent(each["error_rate"], each["error_interval"]),
            ", ".join(f"{count} {kind.replace('_', ' ')}" for kind, count in each["errors"].items()),
            *(percent(f1["f1"], f1["f1_interval"]) if f1 else "-" for f1 in (each["agreement"], each["ground_truth"])),
            f"{each['seconds']:.0f} s" if each["seconds"] else "-",
        ]
        for each in annotators
    ]
    agreement = "Agreement with others", "With ground truth"
    return ["Annotator", "Tasks", "Error rate", "Likely errors", *agreement, "Time for a task"], rows
