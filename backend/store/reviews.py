"""Queries of what reviews have stored: the models' readings of the texts, and the findings."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import Select, delete, func, insert, select, update
from sqlalchemy.orm import Session

from ...model.learning.documents import Mended
from ...model.review.annotations import Reading
from ...model.text import Span
from .tables import FindingRow, ReadingRow, ReviewRow, TaskRow


def readings(session: Session, project: str) -> dict[str, Reading]:
    query = select(ReadingRow.key, ReadingRow.fingerprint, ReadingRow.spans).where(ReadingRow.project == project)
    return {key: Reading(mark, [Span(*each) for each in spans]) for key, mark, spans in session.execute(query)}


def store_readings(session: Session, project: str, new: Mapping[str, Reading]) -> None:
    for key, (fingerprint, spans) in new.items():
        fields = [[each.start, each.end, each.label, float(f"{each.score:.7g}")] for each in spans]
        session.merge(ReadingRow(project=project, key=key, fingerprint=fingerprint, spans=fields))


def delete_readings(session: Session, project: str, keys: Collection[str]) -> None:
    session.execute(delete(ReadingRow).where(ReadingRow.project == project, ReadingRow.key.in_(keys)))


def delete_of_tasks(session: Session, project: str, tasks: Collection[int]) -> None:
    for task in tasks:
        session.execute(delete(ReadingRow).where(ReadingRow.project == project, ReadingRow.key.startswith(f"{task}/")))
        session.execute(delete(FindingRow).where(FindingRow.project == project, FindingRow.task_id == task))


def delete_review(session: Session, project: str) -> None:
    """All but what a lead has dismissed. The next review starts anew."""
    session.execute(delete(ReadingRow).where(ReadingRow.project == project))
    session.execute(delete(ReviewRow).where(ReviewRow.project == project))
    replace_findings(session, project, [])


def mended(session: Session, project: str) -> dict[str, Mended]:
    query = select(ReadingRow.key, ReadingRow.mended).where(ReadingRow.project == project)
    rows = session.execute(query.where(ReadingRow.mended.is_not(None)))
    return {key: Mended(digest, tuple(Span(*each) for each in spans)) for key, (digest, spans) in rows}


def store_mended(session: Session, project: str, changes: Mapping[str, Mended | None]) -> None:
    for key, new in changes.items():
        fields = new and [new.digest, [[each.start, each.end, each.label] for each in new.spans]]
        session.execute(update(ReadingRow).filter_by(project=project, key=key).values(mended=fields))


def dismissed(session: Session, project: str) -> set[str]:
    return set(session.scalars(select(FindingRow.id).where(FindingRow.project == project, FindingRow.dismissed)))


def replace_findings(session: Session, project: str, findings: Sequence[dict[str, Any]]) -> None:
    """Those that were dismissed stay so."""
    session.execute(delete(FindingRow).where(FindingRow.project == project, ~FindingRow.dismissed))
    gone = dismissed(session, project)
    rows = [
        {"project": project, "id": each["id"], "task_id": each["task"], "score": each["score"], "content": each}
        for each in findings
        if each["id"] not in gone
    ]
    if rows:
        session.execute(insert(FindingRow), rows)


def standing_findings(session: Session, project: str, skip: int = 0, most: int | None = None) -> list[dict[str, Any]]:
    """Likeliest first: those that were not dismissed, and whose task has not changed since the review."""
    query = _standing(project, FindingRow.content).order_by(FindingRow.score.desc(), FindingRow.id)
    return list(session.scalars(query.offset(skip).limit(most)))


def count_findings(session: Session, project: str) -> int:
    return int(session.execute(_standing(project, func.count())).scalar_one())


def flagged_tasks(session: Session, project: str, most: int) -> list[int]:
    """Those with the likeliest of the standing findings."""
    query = _standing(project, FindingRow.task_id).group_by(FindingRow.task_id)
    return sorted(session.scalars(query.order_by(func.max(FindingRow.score).desc(), FindingRow.task_id).limit(most)))


def _standing(project: str, column: Any) -> Select[Any]:
    task = (TaskRow.project == FindingRow.project) & (TaskRow.id == FindingRow.task_id)
    query = select(column).select_from(FindingRow).join(TaskRow, task).join(ReviewRow, ReviewRow.project == project)
    return query.where(FindingRow.project == project, ~FindingRow.dismissed, TaskRow.revision <= ReviewRow.revision)
