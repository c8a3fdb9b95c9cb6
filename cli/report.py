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
            [
                each.project,
                each.title,
                each.annotations,
                each.model_version,
                each.state,
                _percent(each.work_saved["saved"]),
            ]
            for each in statuses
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
    slips: list[list[object]] = [
        [
            f"task {slip.task}",
            slip.text,
            ", ".join(slip.marked) or "nothing",
            slip.suggested,
            slip.annotator or "unknown",
        ]
        for slip in status.slips[:_ROWS]
    ]
    saved: list[list[object]] = [
        [f"{group[:-1]} {name}", _percent(row["saved"]), *(row[count] for count in _COUNTS)]
        for group in ("labels", "annotators", "versions")
        for name, row in list(status.work_saved[group].items())[-_ROWS if group == "versions" else 0 :]
    ]
    return [
        (["Likely slip", "Text", "Marked as", "The model says", "Annotator"], slips),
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
