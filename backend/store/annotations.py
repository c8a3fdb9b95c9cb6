"""Storing tasks and annotations, in whatever order and however often they arrive.

Functions that write return whether the training data changed.
"""

import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from ..labelstudio.messages import AnnotatedTask, Annotation
from .tables import AnnotationRow, CopiedRow, TaskRow

Row = TypeVar("Row", bound=CopiedRow)

_TRAINABLE = ~AnnotationRow.deleted & ~AnnotationRow.skipped & ~AnnotationRow.unchecked
_IDS_IN_A_QUERY = 500


@dataclass(frozen=True)
class LabelledTask:
    data: Any
    result: list[Any]


def save(session: Session, project: str, tasks: Sequence[AnnotatedTask], *, existed_at: float = 0) -> bool:
    """Keep the newest form of each annotation and of its task.

    What was deleted stays deleted, unless it is known to have existed later, as after a restore of Label Studio.
    """
    task_rows = _by_id(session, TaskRow, project, [task.id for task in tasks])
    rows = _by_id(session, AnnotationRow, project, [each.id for task in tasks for each in task.annotations])
    changed = False
    now = time.time()
    for known in (*task_rows.values(), *rows.values()):
        if known.deleted and known.stored_at < existed_at:
            known.deleted, known.updated_at = False, 0
    for task in tasks:
        if task.id not in task_rows and task.annotations:
            task_rows[task.id] = TaskRow(project=project, id=task.id, updated_at=0, stored_at=now)
            session.add(task_rows[task.id])
        row = task_rows.get(task.id)
        if row and not row.deleted and (updated_at := _seconds(task.updated_at, row)) >= row.updated_at:
            changed |= row.data is not None and row.data != task.data
            row.data, row.updated_at = task.data, updated_at
    session.flush()  # tasks before the annotations that refer to them
    for task in tasks:
        for annotation in task.annotations:
            if task_rows[task.id].deleted:
                continue
            if annotation.id not in rows:
                rows[annotation.id] = AnnotationRow(project=project, id=annotation.id, updated_at=0, stored_at=now)
                session.add(rows[annotation.id])
            changed |= _update(rows[annotation.id], task.id, annotation)
    return changed


def _update(row: AnnotationRow, task_id: int, annotation: Annotation) -> bool:
    updated_at = _seconds(annotation.updated_at, row)
    # An equal time is taken as new, because renaming a label in bulk changes results and not their times.
    if row.deleted or updated_at < row.updated_at:
        return False
    before = _lesson(row)
    # Deleting a prediction wipes the mark from its copies, and nobody has checked them for that.
    row.unchecked = annotation.unchecked or bool(row.unchecked and annotation.untouched)
    row.task_id, row.result, row.annotator = task_id, annotation.result, annotation.completed_by
    row.skipped, row.ground_truth, row.updated_at = annotation.was_cancelled, annotation.ground_truth, updated_at
    return _lesson(row) != before


def delete_annotations(session: Session, project: str, ids: Collection[int]) -> bool:
    changed = False
    for row in _mark_deleted(session, AnnotationRow, project, ids):
        changed |= _lesson(row) is not None
        row.result = None
    return changed


def delete_tasks(session: Session, project: str, ids: Collection[int]) -> bool:
    for row in _mark_deleted(session, TaskRow, project, ids):
        row.data = None
    return delete_annotations(session, project, annotation_ids(session, project, ids))


def annotation_ids(session: Session, project: str, tasks: Collection[int], before: float | None = None) -> set[int]:
    """The live annotations of these tasks; with `before`, only those first stored before that time."""
    query = select(AnnotationRow.id).where(*_live(AnnotationRow, project, before))
    return {id_ for part in _parts(tasks) for id_ in session.scalars(query.where(AnnotationRow.task_id.in_(part)))}


def task_ids(session: Session, project: str, before: float) -> set[int]:
    """The live tasks first stored before a time."""
    return set(session.scalars(select(TaskRow.id).where(*_live(TaskRow, project, before))))


def count_trainable(session: Session, project: str) -> int:
    return session.execute(select(func.count()).where(AnnotationRow.project == project, _TRAINABLE)).scalar_one()


def labelled_tasks(session: Session, project: str) -> list[LabelledTask]:
    """Each task with the annotation to learn from: its ground truth if it has one, else its latest."""
    rows = session.execute(
        select(TaskRow.id, TaskRow.data, AnnotationRow.result)
        .join_from(TaskRow, AnnotationRow)
        .where(TaskRow.project == project, _TRAINABLE)
        .order_by(TaskRow.id, AnnotationRow.ground_truth, AnnotationRow.updated_at, AnnotationRow.id)
    )
    return list({task_id: LabelledTask(data, result) for task_id, data, result in rows}.values())


def _lesson(row: AnnotationRow) -> tuple[Any, bool] | None:
    """What training takes from an annotation, if anything."""
    return None if row.result is None or row.skipped or row.unchecked else (row.result, row.ground_truth)


def _seconds(updated_at: datetime | None, row: CopiedRow) -> float:
    return updated_at.timestamp() if updated_at else row.updated_at


def _live(table: type[CopiedRow], project: str, before: float | None) -> list[ColumnElement[bool]]:
    conditions = [table.project == project, ~table.deleted]
    if before is not None:
        conditions.append(table.stored_at < before)
    return conditions


def _by_id(session: Session, table: type[Row], project: str, ids: Collection[int]) -> dict[int, Row]:
    query = select(table).where(table.project == project)
    return {row.id: row for part in _parts(ids) for row in session.scalars(query.where(table.id.in_(part)))}


def _mark_deleted(session: Session, table: type[Row], project: str, ids: Collection[int]) -> list[Row]:
    rows = _by_id(session, table, project, ids)
    new = [table(project=project, id=id_) for id_ in set(ids) - rows.keys()]
    session.add_all(new)
    marked = [*rows.values(), *new]
    for row in marked:
        row.deleted, row.stored_at = True, time.time()
    return marked


def _parts(ids: Collection[int]) -> Iterator[list[int]]:
    ordered = sorted(ids)
    return (ordered[start : start + _IDS_IN_A_QUERY] for start in range(0, len(ordered), _IDS_IN_A_QUERY))
