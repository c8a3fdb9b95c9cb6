"""`status` as tables."""

from collections.abc import Sequence
from typing import Any

from ..backend.projects.status import ProjectStatus
from .console import print_table, say

_COUNTS = ("accepted", "relabelled", "moved", "deleted", "added")
_ROWS = 10


def print_statuses(statuses: Sequence[ProjectStatus], trouble: str | None, in_full: bool) -> None:
    if not statuses:
        say("No project is connected yet: run `pyramid-ner connect`.")
        return
    overview = (
        [each.project, each.title, each.annotations, each.model_version, each.state, _percent(each.work_saved["saved"])]
        for each in statuses
    )
    print_table(["Project", "Title", "Annotations", "Version", "State", "Edits saved"], overview)
    for line in filter(None, [trouble, *(f"{each.project}: {text}" for each in statuses for text in each.messages)]):
        say(line)
    for each in statuses:
        for headers, rows in _details(each)[: None if in_full else 1]:
            if rows:
                say("" if in_full else f"\n{each.project}:")
                print_table(headers, rows)


def _details(status: ProjectStatus) -> list[tuple[list[str], list[Any]]]:
    errors = [
        [f"task {at.task}", at.text, ", ".join(at.marked) or "nothing", at.suggested, at.annotator or "unknown"]
        for at in status.slips[:_ROWS]
    ]
    saved = [
        [f"{group[:-1]} {name}", _percent(row["saved"]), *(row[count] for count in _COUNTS)]
        for group in ("labels", "annotators", "versions")
        for name, row in list(status.work_saved[group].items())[-_ROWS if group == "versions" else 0 :]
    ]
    agreement = [[label, _percent(row["f1"]), row["spans"]] for label, row in status.agreement.items()]
    versions = [[each.version, each.documents, each.decision, each.reason] for each in status.versions[:_ROWS]]
    return [
        (["Suspected error", "Text", "Marked as", "The model says", "Annotator"], errors),
        (["Edits", "Saved", *map(str.capitalize, _COUNTS)], saved),
        (["Label", "Agreement", "Spans compared"], agreement),
        (["Version", "Texts", "Decision", "Reason"], versions),
    ]


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.0%}"
