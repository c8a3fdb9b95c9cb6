"""`status` as tables."""

from collections.abc import Sequence
from typing import Any

from ..backend.projects.status import ProjectStatus
from ..model.review.advice import (
    about_a_source,
    about_blind_tasks,
    about_outlook,
    about_quality,
    detail_rows,
    edits_rows,
    percent,
)
from .console import print_table, say
from .review_report import Table, annotators_table

_COUNTS = ("accepted", "relabelled", "moved", "deleted", "added")
_ROWS = 10


def print_statuses(statuses: Sequence[ProjectStatus], trouble: str | None, in_full: bool) -> None:
    if not statuses:
        say("No project is connected yet: run `pyramid-ner connect`.")
        return
    overview = (
        [
            each.project,
            each.title,
            each.annotations,
            each.model_version,
            _state(each),
            percent(each.work_saved["saved"]),
        ]
        for each in statuses
    )
    print_table(["Project", "Title", "Annotations", "Version", "State", "Edits saved"], overview)
    for line in filter(None, [trouble, *(f"{each.project}: {text}" for each in statuses for text in each.messages)]):
        say(line)
    for each in statuses:
        outlook = each.review["message"], *about_outlook(each.review), *about_blind_tasks(each.review["blind"])
        for line in filter(None, (*about_quality(each.quality), *outlook) * in_full):
            say(f"{each.project}: {line}")
        for headers, rows in _details(each) if in_full else ():
            if rows:
                say("")
                print_table(headers, rows)


def _state(status: ProjectStatus) -> str:
    return status.activity if status.state == "queued" and "review" in status.running else status.state


def _details(status: ProjectStatus) -> list[Table]:
    annotators = status.review["annotators"]
    saved = [
        [name, percent(row["saved"]), *(row[count] for count in _COUNTS)]
        for name, row in edits_rows(status.work_saved, annotators)
    ]
    quality = [
        [label, percent(row["precision"]), percent(row["recall"]), _f1(row), row["spans"]]
        for label, row in (status.quality["labels"].items() if status.quality else ())
    ]
    agreement = [[label, _f1(row), row["spans"]] for label, row in status.agreement.items()]
    serving = next((each.scores for each in status.versions if each.version == status.model_version), None)
    details = [[name, _f1(row), row["gold"]] for name, row in detail_rows(serving or {})]
    versions = [
        [
            each.version + " (deleted)" * each.pruned,
            each.documents,
            _f1(each.scores),
            *[_f1(each.test_scores)] * bool(status.test_texts),
            each.decision,
            each.reason,
        ]
        for each in status.versions[:_ROWS]
    ]
    return [
        (["Label", "Precision", "Recall", "F1 on the open tasks", "Spans"], quality),
        annotators_table(annotators),
        sources_table(status.sources),
        (["Edits", "Saved", *map(str.capitalize, _COUNTS)], saved),
        (["Label", "Agreement", "Spans compared"], agreement),
        (["Kind", "Held-out F1", "Count"], details),
        (
            ["Version", "Texts", "Held-out F1", *["Test set F1"] * bool(status.test_texts), "Decision", "Reason"],
            versions,
        ),
    ]


def sources_table(sources: Sequence[dict[str, Any]], by_label: bool = False) -> Table:
    rows = []
    for each in sources:
        rows.append(
            [each["name"], each["proposed"], percent(each["precision"], each["interval"]), about_a_source(each)]
        )
        for label, row in each["labels"].items() if by_label else ():
            rows.append([f"  {label}", row["proposed"], percent(row["precision"], row["interval"]), ""])
    return ["Source", "Proposed", "Precision", "Use"], rows


def _f1(scores: dict[str, Any] | None) -> str:
    return percent(scores["f1"], scores.get("f1_interval")) if scores else percent(None)
