"""Queries of a project's sources, their kept answers, and what became of their proposals."""

from collections.abc import Collection, Iterable
from typing import Any

from sqlalchemy import ColumnElement, delete, select
from sqlalchemy.orm import Session

from ...model.learning.vote import Vote
from .rows import in_parts
from .tables import AnnotationRow, AnswerRow, SourceRow

_WORK = [getattr(AnnotationRow, name) for name in ("task_id", "stored_at", *Vote.__dataclass_fields__)]


def sources_of(session: Session, project: str, kinds: Collection[str] = ()) -> list[SourceRow]:
    """In the order in which they were added. Naming the `kinds` spares SQLite a walk through a long glossary."""
    query = select(SourceRow).where(SourceRow.project == project)
    query = query.where(SourceRow.spec["kind"].as_string().in_(kinds)) if kinds else query
    return list(session.scalars(query.order_by(SourceRow.added_at, SourceRow.name)))


def all_sources(session: Session) -> list[SourceRow]:
    return list(session.scalars(select(SourceRow)))


def kept_answers(session: Session, project: str, source: str, tasks: Collection[int]) -> dict[tuple[int, str], Any]:
    """The spans by task and question."""
    query = select(AnswerRow).where(AnswerRow.project == project, AnswerRow.source == source)
    rows = (row for part in in_parts(tasks) for row in session.scalars(query.where(AnswerRow.task_id.in_(part))))
    return {(row.task_id, row.question): row.spans for row in rows}


def delete_answers_of_tasks(session: Session, project: str, tasks: Collection[int]) -> None:
    for part in in_parts(tasks):
        _delete_answers(session, project, AnswerRow.task_id.in_(part))


def delete_answers_of_source(session: Session, project: str, source: str) -> None:
    _delete_answers(session, project, AnswerRow.source == source)


def delete_answers_with(session: Session, project: str, labels: Collection[str]) -> None:
    for row in session.scalars(select(AnswerRow).where(AnswerRow.project == project)).all():
        if any(label in labels for _, _, label, *_ in row.spans):
            session.delete(row)


def latest_outcomes(session: Session, project: str, most: int) -> Iterable[Any]:
    """Of so many of the latest annotations, newest first: whose work it is, and its outcomes."""
    query = select(*_WORK, AnnotationRow.outcomes).where(AnnotationRow.project == project, ~AnnotationRow.deleted)
    rows = session.execute(query.order_by(AnnotationRow.updated_at.desc(), AnnotationRow.id.desc()).limit(most))
    return [row for row in rows if row.outcomes]


def judged_proposals(session: Session, project: str, tasks: Collection[int]) -> Iterable[Any]:
    """For each annotation of these tasks that has any: whose work it is, and its proposals."""
    query = select(*_WORK, AnnotationRow.proposals)
    query = query.where(AnnotationRow.project == project, AnnotationRow.proposals.is_not(None))
    query = query.where(AnnotationRow.edits.is_not(None), ~AnnotationRow.unchecked).order_by(AnnotationRow.id)
    return [row for part in in_parts(tasks) for row in session.execute(query.where(AnnotationRow.task_id.in_(part)))]


def _delete_answers(session: Session, project: str, which: ColumnElement[bool]) -> None:
    session.execute(delete(AnswerRow).where(AnswerRow.project == project, which))
