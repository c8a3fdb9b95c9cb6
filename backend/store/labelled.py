"""Queries of the annotations that can be learned from: those not deleted, skipped or copied from a prediction."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from ...model.batches import batches
from ...model.learning.vote import Vote
from ..labelstudio.config import Offer
from .tables import AnnotationRow, TaskRow

_TASKS_IN_A_QUERY = 100


@dataclass(frozen=True)
class Submission(Vote):
    """A stored annotation. The fields are those of `AnnotationRow`."""

    id: int
    result: list[Any]
    offered: Offer | None
    updated_at: float


@dataclass(frozen=True)
class LabelledTask:
    id: int
    data: Any
    files: dict[str, str]
    submissions: list[Submission]  # oldest first


def count_trainable(session: Session, project: str, without: Collection[int] = ()) -> int:
    """`without` are annotators to leave out."""
    others = AnnotationRow.annotator.is_(None) | AnnotationRow.annotator.not_in(without)
    return session.execute(select(func.count()).where(*_trainable(project), others)).scalar_one()


def labelled_ids(session: Session, project: str, fewest: int = 1) -> list[int]:
    """The tasks with so many annotations or more, in the order in which they were last annotated."""
    query = select(AnnotationRow.task_id).where(*_trainable(project)).group_by(AnnotationRow.task_id)
    latest = func.max(AnnotationRow.updated_at), func.max(AnnotationRow.id)
    query = query.having(func.count() >= fewest).order_by(*latest)
    return [task for task in session.scalars(query) if task is not None]


def labelled_tasks(session: Session, project: str, ids: list[int] | None = None) -> Iterator[LabelledTask]:
    """Those named, in that order, or else all. They are read a few at a time, as they are needed."""
    ids = labelled_ids(session, project) if ids is None else ids
    columns = [getattr(AnnotationRow, name) for name in Submission.__dataclass_fields__]
    for part in batches(ids, lambda _: 1, _TASKS_IN_A_QUERY):
        texts = select(TaskRow.id, TaskRow.data, TaskRow.files).where(TaskRow.project == project, TaskRow.id.in_(part))
        tasks = {id_: LabelledTask(id_, data, files or {}, []) for id_, data, files in session.execute(texts)}
        query = select(AnnotationRow.task_id, *columns).where(*_trainable(project), AnnotationRow.task_id.in_(part))
        for task, *fields in session.execute(query.order_by(AnnotationRow.updated_at, AnnotationRow.id)):
            tasks[task].submissions.append(Submission(*fields))
        yield from (tasks[id_] for id_ in part if id_ in tasks and tasks[id_].submissions)


def measured_edits(session: Session, project: str) -> Iterable[Any]:
    """For each annotation that began from a suggestion: that one's version, the annotator, and the edits by label."""
    query = select(AnnotationRow.suggested_by, AnnotationRow.annotator, AnnotationRow.edits)
    query = query.where(*_trainable(project), AnnotationRow.edits.is_not(None))
    return session.execute(query.order_by(AnnotationRow.suggested_by))


def _trainable(project: str) -> tuple[ColumnElement[bool], ...]:
    return AnnotationRow.project == project, ~AnnotationRow.deleted, ~AnnotationRow.skipped, ~AnnotationRow.unchecked
