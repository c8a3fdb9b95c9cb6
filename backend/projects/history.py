"""When each place of an annotation was last changed, which tells whether it or a decision has the last word there."""

import time
from typing import Any

from sqlalchemy.orm import Session

from ..labelstudio.messages import Annotation
from ..labelstudio.results import labelling, regions
from ..store import AnnotationRow, ProjectRow
from ..store.decisions import decisions_of


def note(session: Session, project: ProjectRow, row: AnnotationRow, new: Annotation, is_fetched: bool) -> None:
    """Call it before the row takes the new result. An import is earlier work, whenever it arrives."""
    saved_at = new.updated_at.timestamp() if is_fetched and new.updated_at else None
    now = min(time.time(), saved_at or time.time())
    if row.result is None:
        row.made_at = now if new.by_a_person else 0
    elif row.result != new.result and project.count("decision"):  # else any decision is yet to come, and so is later
        if saved_at == row.updated_at:  # only renaming a label in bulk changes a result and not its time
            _follow_renaming(session, project, row.result, new.result)
        elif changed := [*_lacking(row.result, new.result), *_lacking(new.result, row.result)]:
            row.changes = [*(row.changes or ()), [now, changed]]


def _lacking(results: list[Any], others: list[Any]) -> list[Any]:
    there = set(regions(others))
    return [each for each in labelling(results) if not there.issuperset(regions([each]))]


def _follow_renaming(session: Session, project: ProjectRow, before: list[Any], after: list[Any]) -> None:
    pairs = zip(regions(before), regions(after), strict=False)
    names = {old[3]: new[3] for old, new in pairs if old[:3] == new[:3] and old != new}

    def renamed(value: Any) -> Any:
        if isinstance(value, list):
            return [*map(renamed, value)]
        if isinstance(value, dict):
            return {key: names.get(each, each) if key == "label" else renamed(each) for key, each in value.items()}
        return value

    for row in decisions_of(session, project.key) if names else ():
        if (content := renamed(row.content)) != row.content:
            row.content = content
            project.note("decision")
