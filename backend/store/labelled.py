"""Queries of the annotations that can be learned from: those not deleted, skipped, rejected or unchecked."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import count
from typing import Any

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from ...model.batches import batches
from ...model.learning.vote import Vote
from ...model.linking.vocabulary import Vocabulary
from ...model.review.annotations import Reading
from ...model.text.decisions import PhraseRules
from ..labelstudio.config import Offer
from . import decisions, reviews, vocabularies
from .tables import AnnotationRow, DecisionRow, OfferRow, TaskRow

_TASKS_IN_A_QUERY = 100
_IDS_IN_A_PAGE = 2000


@dataclass(frozen=True)
class Submission(Vote):
    """A stored annotation. The fields are those of `AnnotationRow`, and the labels that `offer_id` stands for."""

    id: int
    result: list[Any]
    made_at: float = field(compare=False)
    changes: list[Any] | None
    offer_id: str | None
    offered: Offer | None


@dataclass(frozen=True)
class LabelledTask:
    id: int
    data: Any
    files: dict[str, str]
    submissions: list[Submission]  # oldest first
    phrases: PhraseRules = field(default_factory=PhraseRules, compare=False)  # that the project's lead has decided
    places: list[DecisionRow] = field(default_factory=list)  # and the decisions on this task, oldest first
    readings: dict[str, Reading] = field(default_factory=dict)  # by key, if it has several annotations
    vocabulary: Vocabulary | None = field(default=None, compare=False)  # the project's


def count_trainable(session: Session, project: str, without: Collection[int] = ()) -> int:
    """`without` are annotators to leave out, but for what a person has marked as ground truth."""
    others = AnnotationRow.annotator.is_(None) | AnnotationRow.annotator.not_in(without)
    others |= AnnotationRow.ground_truth & AnnotationRow.submitted
    return session.execute(select(func.count()).where(*_trainable(project), others)).scalar_one()


def count_labelled(session: Session, project: str) -> int:
    """The tasks that have such an annotation."""
    return session.execute(
        select(func.count(AnnotationRow.task_id.distinct())).where(*_trainable(project))
    ).scalar_one()


def labelled_ids(session: Session, project: str, fewest: int = 1) -> list[int]:
    """The tasks with so many annotations or more, in the order in which they were last annotated."""
    query = select(AnnotationRow.task_id).where(*_trainable(project)).group_by(AnnotationRow.task_id)
    latest = func.max(AnnotationRow.updated_at), func.max(AnnotationRow.id)
    query = query.having(func.count() >= fewest).order_by(*latest)
    return [task for task in session.scalars(query) if task is not None]


def latest_ids(session: Session, project: str) -> Iterator[int]:
    """The annotated tasks, the last annotated first. They are read a page at a time, as they are needed."""
    query = select(AnnotationRow.task_id).where(*_trainable(project)).limit(_IDS_IN_A_PAGE)
    query, seen = query.order_by(AnnotationRow.updated_at.desc(), AnnotationRow.id.desc()), set[int | None]()
    for offset in count(0, _IDS_IN_A_PAGE):
        page = session.scalars(query.offset(offset)).all()
        yield from (task for task in dict.fromkeys(page) if task is not None and task not in seen)
        if len(page) < _IDS_IN_A_PAGE:
            return
        seen.update(page)


def has_later_annotation(session: Session, row: AnnotationRow, than: float) -> bool:
    """Whether another annotation of the same task is at least as recent."""
    others = AnnotationRow.task_id == row.task_id, AnnotationRow.id != row.id, AnnotationRow.updated_at >= than
    return session.scalar(select(AnnotationRow.id).where(*_trainable(row.project), *others).limit(1)) is not None


def labelled_tasks(session: Session, project: str, ids: list[int] | None = None) -> Iterator[LabelledTask]:
    """Those named, in that order, or else all. They are read a few at a time, as they are needed."""
    ids = labelled_ids(session, project) if ids is None else ids
    columns = [getattr(AnnotationRow, name) for name in Submission.__dataclass_fields__ if name != "offered"]
    offer = cache(lambda id_: id_ and session.get_one(OfferRow, (project, id_)).labels)
    phrases = decisions.phrase_rules(session, project) if ids else PhraseRules()
    task_of = partial(
        LabelledTask, phrases=phrases, vocabulary=vocabularies.vocabulary_of(session, project) if ids else None
    )
    for part in batches(ids, lambda _: 1, _TASKS_IN_A_QUERY):
        texts = select(TaskRow.id, TaskRow.data, TaskRow.files).where(TaskRow.project == project, TaskRow.id.in_(part))
        tasks = {id_: task_of(id_, data, files or {}, []) for id_, data, files in session.execute(texts)}
        query = select(AnnotationRow.task_id, *columns).where(*_trainable(project), AnnotationRow.task_id.in_(part))
        for task, *fields in sorted(session.execute(query), key=lambda row: (row.updated_at, row.id)):
            if task in tasks:  # else it has come since the first query
                fields.append(offer(fields[-1]))
                tasks[task].submissions.append(Submission(*fields))
        for row in decisions.on_places(session, project, [*tasks]):
            tasks[row.task_id or 0].places.append(row)
        shared = [id_ for id_, task in tasks.items() if task.submissions[1:]]
        for task, key, reading in reviews.readings_of(session, project, shared):
            tasks[task].readings[key] = reading
        yield from (tasks[id_] for id_ in part if id_ in tasks and tasks[id_].submissions)


def measured_edits(session: Session, project: str, tasks: Collection[int] | None = None) -> Iterable[Any]:
    """For each annotation that began from a suggestion: its task, the version, the annotator, the edits by label."""
    query = select(AnnotationRow.task_id, AnnotationRow.suggested_by, AnnotationRow.annotator, AnnotationRow.edits)
    query = query.where(*_trainable(project), AnnotationRow.edits.is_not(None), ~AnnotationRow.blind)
    return session.execute(query if tasks is None else query.where(AnnotationRow.task_id.in_(tasks)))


def shown_suggestions(session: Session, project: str, tasks: Collection[int]) -> dict[int, list[Any]]:
    """By id, for each annotation of these tasks that a person made with a suggestion in sight: what that was."""
    query = select(AnnotationRow.id, AnnotationRow.suggested)
    query = query.where(*_trainable(project), AnnotationRow.submitted, ~AnnotationRow.blind)
    parts = (query.where(AnnotationRow.task_id.in_(part)) for part in batches(tasks, lambda _: 1, _TASKS_IN_A_QUERY))
    return {id_: suggested for part in parts for id_, suggested in session.execute(part) if suggested}


def efforts_of(session: Session, project: str) -> Iterable[Any]:
    """For each annotation by a person, oldest first: its id, task, annotator, seconds, edits, and if it was blind."""
    columns = (getattr(AnnotationRow, name) for name in ("id", "task_id", "annotator", "seconds", "edits", "blind"))
    query = select(*columns).where(*_trainable(project), AnnotationRow.submitted)
    return session.execute(query.order_by(AnnotationRow.updated_at, AnnotationRow.id))


def _trainable(project: str) -> tuple[ColumnElement[bool], ...]:
    return AnnotationRow.project == project, ~AnnotationRow.deleted, ~AnnotationRow.skipped, ~AnnotationRow.unchecked
