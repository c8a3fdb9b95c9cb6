"""`status` as tables."""

from collections.abc import Sequence

from ..backend.projects.status import ProjectStatus
from .console import print_table

_COUNTS = ("accepted", "relabelled", "moved", "deleted", "added")
_ROWS = 10


def print_statuses(statuses: Sequence[ProjectStatus], trouble: str | None, in_full: bool) -> None:
    if not statuses:
        print("No project is connected yet: run `pyramid-ner connect`.")
        return
    print_table(
        ["Project", "Title", "Annotations", "Version", "State", "Edits saved"],
        (
            [at.project, at.title, at.annotations, at.model_version, at.state, _percent(at.work_saved["saved"])]
            for at in statuses
        ),
    )
    for line in filter(None, [trouble, *(f"{each.project}: {text}" for each in statuses for text in each.messages)]):
        print(line)
    for each in statuses:
        for headers, rows in _details(each)[: None if in_full else 1]:
            if rows:
                print("" if in_full else f"\n{each.project}:")
                print_table(headers, rows)


def _details(status: ProjectStatus) -> list[tuple[list[str], list[list[object]]]]:
    errors: list[list[object]] = [
        [
            f"task {each.task}",
            each.text,
            ", ".join(each.marked) or "nothing",
            each.suggested,
            each.annotator or "unknown",
        ]
        for each in status.slips[:_ROWS]
    ]
    saved: list[list[object]] = [
        [f"{group[:-1]} {name}", _percent(row["saved"]), *(row[count] for count in _COUNTS)]
        for group in ("labels", "annotators", "versions")
        for name, row in list(status.work_saved[group].items())[-_ROWS if group == "versions" else 0 :]
    ]
    return [
        (["Suspected error", "Text", "Marked as", "The model says", "Annotator"], errors),
        (["Edits", "Saved", *map(str.capitalize, _COUNTS)], saved),
        (
            ["Label", "Agreement", "Spans compared"],
            [[label, _percent(row["f1"]), row["spans"]] for label, row in status.agreement.items()],
        ),
        (
            ["Version", "Texts", "Decision", "Reason"],
            [[each.version, each.documents, each.decision, each.reason] for each in status.versions[:_ROWS]],
        ),
    ]


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.0%}"
