"""Storing tasks and annotations, in whatever order and however often they arrive.

A change to the training data begins the project's next revision, and marks its task with that.
"""

import json
import time
from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from typing import Any, TypeVar

from sqlalchemy.orm import Session, defer

from ...model.cache import digest
from ..labelstudio.config import Offer
from ..labelstudio.messages import AnnotatedTask, Annotation
from ..labelstudio.options import parse_options
from ..labelstudio.results import began_from_a_prediction
from ..store import (
    AnnotationRow,
    CopiedRow,
    OfferRow,
    ProjectRow,
    SuggestionRow,
    TaskRow,
    annotation_ids,
    by_id,
    delete_suggestions,
    has_later_annotation,
)
from ..store.decisions import delete_decisions_of_tasks
from ..store.sources import delete_answers_of_tasks
from . import downloads, history, suggested, task_labels

Row = TypeVar("Row", bound=CopiedRow)

Offered = Callable[[Annotation], str | None]
"""The id of the labels that an annotation's author could choose from."""


def store_offer(session: Session, project: ProjectRow, labels: Offer | None) -> str | None:
    """Returns their id."""
    if not labels:
        return None
    id_ = digest(json.dumps(labels))
    if not session.get(OfferRow, (project.key, id_), options=[defer(OfferRow.labels)]):
        session.add(OfferRow(project=project.key, id=id_, labels=labels))
    return id_


def save(
    session: Session, project: ProjectRow, tasks: Sequence[AnnotatedTask], offered: Offered, *, existed_at: float = 0
) -> None:
    """Keep the newest form of each annotation and of its task.

    What was deleted stays deleted, unless a sync saw it later (`existed_at`), as after a restore of Label Studio.
    """
    task_rows = by_id(session, TaskRow, project.key, [task.id for task in tasks])
    rows = by_id(session, AnnotationRow, project.key, [each.id for task in tasks for each in task.annotations])
    shown = by_id(session, SuggestionRow, project.key, [task.id for task in tasks if task.annotations])
    changed, now = list[int](), time.time()
    forgotten = {id_ for id_, task_row in task_rows.items() if task_row.forgotten}
    task_labels.note(project, (task.data for task in tasks if task.id not in forgotten))
    for known in (*task_rows.values(), *rows.values()):
        if known.deleted and known.stored_at < existed_at and getattr(known, "task_id", known.id) not in forgotten:
            known.deleted, known.updated_at = False, 0
    for task in tasks:
        if task.id not in task_rows and task.annotations:
            task_rows[task.id] = TaskRow(project=project.key, id=task.id, updated_at=0, stored_at=now)
            session.add(task_rows[task.id])
        row = task_rows.get(task.id)
        if row and not row.deleted and (updated_at := _seconds(task.updated_at, row)) >= row.updated_at:
            changed += [task.id] * (row.data is not None and row.data != task.data)
            row.files = row.files if row.data == task.data else None
            row.data, row.updated_at = task.data, updated_at
    session.flush()  # tasks before the annotations that refer to them
    for task in tasks:
        for annotation in task.annotations:
            if task_rows[task.id].deleted:
                continue
            if annotation.id not in rows:
                rows[annotation.id] = AnnotationRow(project=project.key, id=annotation.id, updated_at=0, stored_at=now)
                session.add(rows[annotation.id])
            # A webhook comes straight after its suggestion, but a sync also finds annotations older than that.
            seen = shown.get(task.id)
            if seen and existed_at and _seconds(annotation.updated_at, rows[annotation.id]) < seen.made_at:
                seen = None
            stored = rows[annotation.id]
            # An equal time is taken as new, because renaming a label in bulk changes results and not their times.
            if not stored.deleted and _seconds(annotation.updated_at, stored) >= stored.updated_at:
                history.note(project, stored, annotation, is_fetched=bool(existed_at))
                changed += [task.id] * _update(session, stored, task.id, annotation, offered, seen)
    mark_changed(session, project, changed)


def mirror(
    session: Session, project: ProjectRow, tasks: Sequence[AnnotatedTask], offered: Offered, read_at: float
) -> None:
    """Save whole tasks. An annotation that one lacks was deleted, unless a webhook brought it after `read_at`."""
    known = annotation_ids(session, project.key, [task.id for task in tasks], before=read_at)
    gone = known - {annotation.id for task in tasks for annotation in task.annotations}
    save(session, project, tasks, offered, existed_at=read_at)
    delete_annotations(session, project, gone)


def mark_changed(session: Session, project: ProjectRow, tasks: Collection[int]) -> None:
    if tasks:
        project.revision, project.changes = project.revision + 1, project.changes + len(tasks)
    for row in by_id(session, TaskRow, project.key, set(tasks)).values():
        row.revision = project.revision


def _update(
    session: Session,
    row: AnnotationRow,
    task_id: int,
    annotation: Annotation,
    offered: Offered,
    seen: SuggestionRow | None,
) -> bool:
    updated_at, before = _seconds(annotation.updated_at, row), _learnable(row)
    # Saved again unchanged, it may still have become its annotator's latest, or the latest ground truth.
    overtakes = bool(before and updated_at > row.updated_at and has_later_annotation(session, row, row.updated_at))
    if row.result is None or updated_at > row.updated_at:
        row.offer_id = offered(annotation)
    if seen and seen.withheld and began_from_a_prediction(annotation.result):  # an earlier one must have been shown
        seen = None
    if row.result is None and seen and seen.origin != suggested.Origin.UNREACHED:
        row.suggested, row.suggested_by, row.blind = seen.regions, seen.version, seen.withheld
        row.proposals = seen.proposals
    measured = row.result, row.skipped, row.submitted
    # Deleting a prediction removes `parent_prediction` from its copies, but they are still unchecked.
    row.unchecked = annotation.unchecked or bool(row.unchecked and annotation.untouched)
    row.task_id, row.result, row.annotator = task_id, annotation.result, annotation.completed_by
    row.skipped, row.ground_truth, row.updated_at = annotation.discarded, annotation.ground_truth, updated_at
    row.submitted, row.seconds = annotation.by_a_person, annotation.seconds
    if measured != (row.result, row.skipped, row.submitted):
        suggested.measure(row, session.get_one(ProjectRow, row.project))
    return overtakes or _learnable(row) != before


def delete_annotations(session: Session, project: ProjectRow, ids: Collection[int]) -> None:
    rows = _mark_deleted(session, AnnotationRow, project.key, ids)
    changed = [row.task_id for row in rows if _learnable(row) and row.task_id is not None]
    for row in rows:
        row.result = row.suggested = row.edits = row.proposals = row.outcomes = row.changes = None
    if changed:  # a deletion does not wait for more changes
        project.changes += parse_options(project.options).retrain_every
    mark_changed(session, project, changed)


def delete_tasks(session: Session, project: ProjectRow, ids: Collection[int], *, forget: bool = False) -> None:
    """With `forget`, not even a sync that still finds them brings them back."""
    for row in _mark_deleted(session, TaskRow, project.key, ids):
        row.data, row.files, row.forgotten = None, None, forget or bool(row.forgotten)
    delete_suggestions(session, project.key, ids)
    delete_answers_of_tasks(session, project.key, ids)
    delete_decisions_of_tasks(session, project.key, ids)
    delete_annotations(session, project, annotation_ids(session, project.key, ids))
    if ids:
        project.note("forget" if forget else "deletion")
        downloads.withdraw(session, project)


def _learnable(row: AnnotationRow) -> tuple[Any, ...] | None:
    """What training takes from an annotation, if anything."""
    if row.result is None or row.skipped or row.unchecked:
        return None
    return row.result, row.ground_truth, row.submitted, row.annotator, row.offer_id


def _seconds(updated_at: datetime | None, row: CopiedRow) -> float:
    return updated_at.timestamp() if updated_at else row.updated_at


def _mark_deleted(session: Session, table: type[Row], project: str, ids: Collection[int]) -> list[Row]:
    rows = by_id(session, table, project, ids)
    new = [table(project=project, id=id_) for id_ in set(ids) - rows.keys()]
    session.add_all(new)
    marked = [*rows.values(), *new]
    for row in marked:
        row.deleted, row.stored_at = True, time.time()
    return marked
