"""Queries of what reviews have stored: the models' readings of the texts, and the findings."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Select, delete, func, insert, select, update
from sqlalchemy.orm import Session

from ...model.batches import batches
from ...model.learning.documents import Mended
from ...model.review.annotations import Reading
from ...model.scoring.fitting import Row
from ...model.text import Span
from .rows import in_parts
from .tables import FindingRow, ReadingRow, ReviewRow, TaskRow

OUTDATED = -1  # the score of a dismissed finding that is from an earlier review
_IDS_IN_A_QUERY = 500


def readings(session: Session, project: str, *where: ColumnElement[bool]) -> dict[str, Reading]:
    query = select(ReadingRow.key, ReadingRow.fingerprint, ReadingRow.spans, ReadingRow.tokens)
    rows = session.execute(query.where(ReadingRow.project == project, *where))
    return {key: Reading(mark, [Span(*each) for each in spans], tokens) for key, mark, spans, tokens in rows}


def readings_of(session: Session, project: str, tasks: Collection[int]) -> Iterator[tuple[int, str, Reading]]:
    """Of a hundred tasks at the most."""
    for key, reading in readings(session, project, ReadingRow.task_id.in_(tasks)).items() if tasks else ():
        yield _task_of(key), key, reading


def store_readings(session: Session, project: str, new: Mapping[str, Reading]) -> None:
    for key, (fingerprint, spans, tokens) in new.items():
        fields = [[each.start, each.end, each.label, float(f"{each.score:.7g}")] for each in spans]
        row = ReadingRow(project=project, key=key, task_id=_task_of(key), fingerprint=fingerprint, tokens=tokens)
        row.spans = fields
        session.merge(row)


def scorer_rows(session: Session, project: str, tasks: Collection[int]) -> Iterator[tuple[int, list[Row]]]:
    """For each text of these tasks that has any, unless its task has changed since the review."""
    own = (TaskRow.project == ReadingRow.project) & (TaskRow.id == ReadingRow.task_id)
    query = select(ReadingRow.task_id, ReadingRow.rows).join(TaskRow, own).join(ReviewRow, ReviewRow.project == project)
    query = query.where(
        ReadingRow.project == project, ReadingRow.rows.is_not(None), TaskRow.revision <= ReviewRow.revision
    )
    for part in in_parts(tasks):
        for task, rows in session.execute(query.where(ReadingRow.task_id.in_(part)).order_by(ReadingRow.key)):
            yield task, [Row(*each) for each in rows]


def replace_scorer_rows(session: Session, project: str, by_key: Mapping[str, Sequence[Row]]) -> None:
    own = update(ReadingRow).where(ReadingRow.project == project)
    session.execute(own.where(ReadingRow.rows.is_not(None)).values(rows=None))
    for key, rows in by_key.items():
        rounded = [[{name: round(value, 3) for name, value in features.items()}, kept] for features, kept in rows]
        session.execute(own.where(ReadingRow.key == key).values(rows=rounded))


def delete_readings(session: Session, project: str, keys: Collection[str]) -> None:
    session.execute(delete(ReadingRow).where(ReadingRow.project == project, ReadingRow.key.in_(keys)))


def delete_of_tasks(session: Session, project: str, tasks: Collection[int]) -> None:
    for task in tasks:
        session.execute(delete(ReadingRow).where(ReadingRow.project == project, ReadingRow.task_id == task))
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


def dismissed_findings(session: Session, project: str, skip: int, most: int) -> list[dict[str, Any]]:
    query = select(FindingRow.content).filter_by(project=project, is_dispute=False, dismissed=True)
    return list(session.scalars(query.order_by(FindingRow.task_id, FindingRow.id).offset(skip).limit(most)))


def replace_findings(session: Session, project: str, places: Sequence[dict[str, Any]]) -> None:
    """Findings and disputes. Those that were dismissed or decided stay so."""
    own = FindingRow.project == project
    decided = dict(session.execute(select(FindingRow.id, FindingRow.decided_by).where(own)).all())
    session.execute(delete(FindingRow).where(own, ~FindingRow.dismissed))
    session.execute(update(FindingRow).where(own).values(score=OUTDATED))
    gone = dismissed(session, project)
    rows = [
        {"project": project, "id": each["id"], "task_id": each["task"], "score": each["score"], "content": each}
        | {"is_dispute": "options" in each, "decided_by": decided.get(each["id"])}
        for each in places
        if each["id"] not in gone
    ]
    if rows:
        session.execute(insert(FindingRow.__table__), rows)  # type: ignore[arg-type]


def findings_of(session: Session, project: str, tasks: Collection[int] | None) -> list[FindingRow]:
    """With the disputes, and whether decided or not: of these tasks, or of all."""
    query = select(FindingRow).where(FindingRow.project == project, ~FindingRow.dismissed)
    queries = [query] if tasks is None else [query.where(FindingRow.task_id.in_(part)) for part in in_parts(tasks)]
    return [row for each in queries for row in session.scalars(each)]


def mark_decided(session: Session, project: str, by_finding: Mapping[str, str | None]) -> None:
    for by in set(by_finding.values()):
        for part in batches((id_ for id_ in by_finding if by_finding[id_] == by), lambda _: 1, _IDS_IN_A_QUERY):
            which = FindingRow.project == project, FindingRow.id.in_(part)
            session.execute(update(FindingRow).where(*which).values(decided_by=by))


def made_at(session: Session, project: str) -> float | None:
    return session.scalar(select(ReviewRow.made_at).where(ReviewRow.project == project))


def has_changed(session: Session, project: str, task: int) -> bool:
    """Since the review."""
    query = select(TaskRow.revision > ReviewRow.revision).join(ReviewRow, ReviewRow.project == TaskRow.project)
    return bool(session.scalar(query.where(TaskRow.project == project, TaskRow.id == task)))


def standing_findings(
    session: Session, project: str, skip: int = 0, most: int | None = None, disputes: bool = False, id_: str = ""
) -> list[dict[str, Any]]:
    """The highest score first: those that are not dismissed or decided, and whose task has not changed since."""
    query = _standing(project, FindingRow.content, disputes).order_by(FindingRow.score.desc(), FindingRow.id)
    query = query.where(FindingRow.id == id_) if id_ else query
    return list(session.scalars(query.offset(skip).limit(most)))


def count_findings(session: Session, project: str, disputes: bool = False) -> int:
    return int(session.execute(_standing(project, func.count(), disputes)).scalar_one())


def flagged_tasks(session: Session, project: str, most: int) -> list[int]:
    """Those with the likeliest of the standing findings."""
    query = _standing(project, FindingRow.task_id, disputes=False).group_by(FindingRow.task_id)
    return sorted(session.scalars(query.order_by(func.max(FindingRow.score).desc(), FindingRow.task_id).limit(most)))


def _standing(project: str, column: Any, disputes: bool) -> Select[Any]:
    reviewed = select(ReviewRow.revision).where(ReviewRow.project == project).scalar_subquery()
    changed = select(TaskRow.id).where(TaskRow.project == project, TaskRow.revision > reviewed)
    query = select(column).select_from(FindingRow).filter_by(project=project, is_dispute=disputes, dismissed=False)
    return query.where(FindingRow.decided_by.is_(None), FindingRow.task_id.not_in(changed))


def _task_of(key: str) -> int:
    return int(key.partition("/")[0])
