"""What was suggested for each task, kept so that it can be compared with what is submitted."""

import time
from collections.abc import Collection, Mapping
from dataclasses import astuple
from enum import StrEnum
from typing import Any

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from ...model.learning.edits import Edits, count_edits
from ...model.text.spans import Span
from ..labelstudio.results import Region, regions
from ..store.rows import by_id, parts
from ..store.tables import AnnotationRow, SuggestionRow


class Source(StrEnum):
    LIVE = "live"
    RANKING = "ranking"
    UNREAD = "unread"  # a request was too large to reach the task, so a worker is to fill it in


def record(session: Session, project: str, version: int, results: Mapping[int, list[Any]], source: Source) -> None:
    """A ranking's suggestion does not replace a live one, which someone may be looking at."""
    rows = by_id(session, SuggestionRow, project, results)
    for task, result in results.items():
        row = rows.get(task) or SuggestionRow(project=project, id=task)
        if source is not Source.RANKING or row.source != Source.LIVE:
            row.version, row.regions, row.source, row.made_at = version, regions(result), source, time.time()
            session.add(row)


def unread(session: Session, project: str, most: int) -> dict[int, float]:
    """The first tasks to fill in, and since when they have waited."""
    query = select(SuggestionRow).where(SuggestionRow.project == project, SuggestionRow.source == Source.UNREAD)
    return {row.id: row.made_at for row in session.scalars(query.order_by(SuggestionRow.id).limit(most))}


def drop(session: Session, project: str, tasks: Collection[int]) -> None:
    for part in parts(tasks):
        session.execute(delete(SuggestionRow).where(SuggestionRow.project == project, SuggestionRow.id.in_(part)))


def measure(row: AnnotationRow) -> None:
    """Count the edits that lie between the annotation and what was suggested for it."""
    row.edits = None
    if row.suggested is not None and row.submitted and not row.skipped:
        before: list[Region] = row.suggested
        after = regions(row.result)
        labels: dict[str, Edits] = {}
        for text in {region[0] for region in (*before, *after)}:
            spans = ([Span(*region[1:]) for region in side if region[0] == text] for side in (before, after))
            for label, edits in count_edits(*spans).items():
                labels[label] = labels.get(label, Edits()) + edits
        row.edits = {label: astuple(edits) for label, edits in labels.items()}
