"""Queries of a project's tasks, annotations and suggestions by their ids."""

import json
import math
from collections.abc import Collection, Iterable, Iterator
from typing import Any, TypeVar

from sqlalchemy import Select, Text, cast, delete, exists, or_, select
from sqlalchemy.orm import Session

from ...model.batches import batches
from .tables import AnnotationRow, CopiedRow, NumberedRow, SuggestionRow, TaskRow

Row = TypeVar("Row", bound=NumberedRow)

_IDS_IN_A_QUERY = 500
_FOUND_IN_A_QUERY = 100


def by_id(session: Session, table: type[Row], project: str, ids: Collection[int]) -> dict[int, Row]:
    query = select(table).where(table.project == project)
    return {row.id: row for part in in_parts(ids) for row in session.scalars(query.where(table.id.in_(part)))}


def annotation_ids(session: Session, project: str, tasks: Collection[int], before: float = math.inf) -> set[int]:
    """The annotations of these tasks that are not deleted, and were first stored before a time."""
    query = _live(AnnotationRow, project, before)
    return {id_ for part in in_parts(tasks) for id_ in session.scalars(query.where(AnnotationRow.task_id.in_(part)))}


def task_ids(session: Session, project: str, before: float) -> set[int]:
    """The tasks that are not deleted, and were first stored before a time."""
    return set(session.scalars(_live(TaskRow, project, before)))


def tasks_containing(
    session: Session, project: str, words: Collection[str], in_files: bool, after: int
) -> Iterator[int]:
    """By id, those whose data has any of the words; or all, for no words. They are looked for as they are needed."""
    columns = [cast(each, Text) for each in ((TaskRow.data, TaskRow.files) if in_files else (TaskRow.data,))]
    query = select(TaskRow.id).where(TaskRow.project == project).order_by(TaskRow.id).limit(_FOUND_IN_A_QUERY)
    if words:
        stored = (json.dumps(word)[1:-1] for word in words)
        query = query.where(or_(*(each.contains(word, autoescape=True) for word in stored for each in columns)))
    while True:
        yield from (found := session.scalars(query.where(TaskRow.id > after)).all())
        if len(found) < _FOUND_IN_A_QUERY:
            return
        after = found[-1]


def deleted_task_ids(session: Session, project: str, since: float) -> set[int]:
    query = select(TaskRow.id).where(TaskRow.project == project, TaskRow.deleted, TaskRow.stored_at >= since)
    return set(session.scalars(query))


def deleted_tasks(session: Session, project: str) -> Iterable[Any]:
    """For each: its id, whether it is forgotten, and whether it ever had an annotation."""
    annotated = exists().where(AnnotationRow.project == project, AnnotationRow.task_id == TaskRow.id)
    query = select(TaskRow.id, TaskRow.forgotten, annotated)
    return session.execute(query.where(TaskRow.project == project, TaskRow.deleted))


def is_forgotten(session: Session, project: str, task: int | None) -> bool:
    return bool(session.scalar(select(TaskRow.forgotten).where(TaskRow.project == project, TaskRow.id == task)))


def changed_task_ids(session: Session, project: str, after_revision: int, most: int | None = None) -> list[int]:
    query = select(TaskRow.id).where(TaskRow.project == project, TaskRow.revision > after_revision)
    return list(session.scalars(query.limit(most)))


def suggested_since(session: Session, project: str, origin: str, since: float) -> set[int]:
    query = select(SuggestionRow.id).where(SuggestionRow.project == project, SuggestionRow.origin == origin)
    return set(session.scalars(query.where(SuggestionRow.made_at >= since)))


def suggestion_times(session: Session, project: str, origin: str, most: int) -> dict[int, float]:
    """The first tasks whose suggestion has this origin, and when it was made."""
    query = select(SuggestionRow).where(SuggestionRow.project == project, SuggestionRow.origin == origin)
    return {row.id: row.made_at for row in session.scalars(query.order_by(SuggestionRow.id).limit(most))}


def delete_suggestions(session: Session, project: str, tasks: Collection[int]) -> None:
    for part in in_parts(tasks):
        session.execute(delete(SuggestionRow).where(SuggestionRow.project == project, SuggestionRow.id.in_(part)))


def _live(table: type[CopiedRow], project: str, before: float) -> Select[Any]:
    return select(table.id).where(table.project == project, ~table.deleted, table.stored_at < before)


def in_parts(ids: Collection[int]) -> Iterator[list[int]]:
    """As many as one query may name."""
    return batches(sorted(ids), lambda _: 1, _IDS_IN_A_QUERY)
