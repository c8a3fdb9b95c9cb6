"""Following a project: what each thing that Label Studio says does to the store, and makes due."""

import time
from contextlib import suppress

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from ...model.errors import PyramidError
from ..labelstudio.config import Config, ConfigError, on_offer, parse_config
from ..labelstudio.events import Event
from ..labelstudio.messages import RANKED_SAMPLING, Project
from ..labelstudio.options import parse_options
from ..store.labelled import count_trainable
from ..store.tables import JobRow, ProjectRow
from . import annotations, jobs
from .jobs import Kind

FIRST_MODEL_ANNOTATIONS = 10
_QUIET_SECONDS = 3
_LONGEST_WAIT_SECONDS = 30
_QUEUE_IS_LOW = 20
_AFFECT_TRAINING = {"preset", "label_map", "leave_out_annotators", "leave_out_random"}


class UnknownProjectError(PyramidError):
    """A name fits no project, or several."""


def lock(session: Session, key: str) -> ProjectRow:
    """The project, locked until the transaction ends. A new one is registered, and due for a sync."""
    if project := session.get(ProjectRow, key, with_for_update=True):
        return project
    with suppress(IntegrityError), session.begin_nested():  # another process may be registering it too
        session.add(ProjectRow(key=key))
        session.flush()
        session.add_all(JobRow(project=key, kind=kind) for kind in Kind)
        jobs.schedule(session, key, Kind.SYNC)
    return session.get_one(ProjectRow, key, with_for_update=True)


def record_event(session: Session, event: Event) -> None:
    project = lock(session, event.project.key)
    describe(session, project, event.project)
    offered = on_offer(event.project.label_config or project.label_config)
    changed = annotations.save(session, project.key, event.annotated, lambda _: offered)
    changed += annotations.delete_annotations(session, project.key, event.deleted_annotations)
    changed += annotations.delete_tasks(session, project.key, event.deleted_tasks)
    if changed:
        data_changed(session, project, None if event.deleted_annotations or event.deleted_tasks else changed)
    if event.imported_annotations or event.deleted_tasks:  # a sync also clears deleted tasks out of the cache
        jobs.schedule(session, project.key, Kind.SYNC)
    queue = [task for task in project.queue if task not in {each.id for each in event.annotated}]
    running_low = len(queue) < min(len(project.queue), _QUEUE_IS_LOW)  # also while no new version comes
    project.queue = queue
    if event.imported_tasks or running_low:
        order_is_stale(session, project)
    if event.start_training:
        train_now(session, project)


def train_now(session: Session, project: ProjectRow) -> None:
    project.full_sync_due_at = time.time()
    jobs.schedule(session, project.key, Kind.TRAIN)


def describe(session: Session, project: ProjectRow, news: Project) -> None:
    """Take over the title, config and sampling, unless newer ones are stored."""
    updated_at = news.updated_at.timestamp() if news.updated_at else project.updated_at
    if updated_at >= project.updated_at:
        project.updated_at, project.title = updated_at, news.title or project.title
        set_config(session, project, news.label_config or project.label_config)
        before, project.sampling = project.sampling, news.sampling or project.sampling
        if before != project.sampling == RANKED_SAMPLING:
            order_is_stale(session, project)


def set_options(session: Session, project: ProjectRow, text: str) -> None:
    before, after = parse_options(project.options), parse_options(text)
    project.options = text
    if before.model_dump(include=_AFFECT_TRAINING) != after.model_dump(include=_AFFECT_TRAINING):
        data_changed(session, project)
    elif before != after:
        order_is_stale(session, project)


def set_config(session: Session, project: ProjectRow, xml: str) -> None:
    """A change of labels or fields calls for a full sync and a training; a change of looks does not."""
    before, project.label_config = project.label_config, xml
    if xml != before and _meaning(xml) != _meaning(before):
        _sync_in_full(session, project)
        data_changed(session, project)


def data_changed(session: Session, project: ProjectRow, annotated: int | None = None) -> None:
    """Train after the burst of changes has ended, if there is a model to improve or enough for a first one.

    If all that happened is that so many tasks were `annotated`, the project's `retrain_every` applies.
    """
    options = parse_options(project.options)
    project.revision += 1
    project.changes += annotated or 0
    if project.pinned or (project.version and annotated and project.changes < options.retrain_every):
        return
    first_under_way = session.get_one(JobRow, (project.key, Kind.TRAIN)).lease is not None
    if (
        project.version
        or first_under_way
        or count_trainable(session, project.key, options.leave_out_annotators) >= FIRST_MODEL_ANNOTATIONS
    ):
        jobs.schedule(session, project.key, Kind.TRAIN, quiet=_QUIET_SECONDS, at_most=_LONGEST_WAIT_SECONDS)


def order_is_stale(session: Session, project: ProjectRow) -> None:
    if project.version:
        jobs.schedule(session, project.key, Kind.RANK)


def all_projects(session: Session) -> list[ProjectRow]:
    return sorted(session.scalars(select(ProjectRow)), key=lambda project: (project.label_studio_id, project.key))


def find(session: Session, name: str) -> ProjectRow:
    """A project by its key, or by its number if only one has that."""
    known = all_projects(session)
    matches = [project for project in known if name in (project.key, str(project.label_studio_id))]
    if len(matches) != 1:
        fault = f"several projects have the number {name}" if matches else f"there is no project {name}"
        choices = ", ".join(project.key for project in matches or known)
        raise UnknownProjectError(f"{fault}: choose one of {choices}" if known else f"{fault}: none is connected yet")
    return matches[0]


def catch_up(session: Session) -> None:
    """For a worker that starts: sync what happened while none ran, and retry what may have been mended since."""
    for project in session.scalars(select(ProjectRow).order_by(ProjectRow.key).with_for_update()).all():
        _sync_in_full(session, project)
        train = session.get_one(JobRow, (project.key, Kind.TRAIN))
        if train.failures and train.lease is None and train.message != jobs.WORKER_DIED:
            jobs.schedule(session, project.key, Kind.TRAIN)


def _sync_in_full(session: Session, project: ProjectRow) -> None:
    project.full_sync_due_at = time.time()
    jobs.schedule(session, project.key, Kind.SYNC)


def _meaning(xml: str) -> Config | None:
    try:
        return parse_config(xml)
    except ConfigError:
        return None
