"""Following a project: what each thing that Label Studio says does to the store, and makes due."""

import time
from contextlib import suppress

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from ..labelstudio.config import Config, ConfigError, parse_config
from ..labelstudio.events import Event
from ..labelstudio.messages import Project
from . import annotations, jobs
from .jobs import Kind
from .tables import JobRow, ProjectRow

FIRST_MODEL_ANNOTATIONS = 10
_QUIET_SECONDS = 3
_LONGEST_WAIT_SECONDS = 30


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
    changed = annotations.save(session, project.key, event.annotated)
    changed |= annotations.delete_annotations(session, project.key, event.deleted_annotations)
    changed |= annotations.delete_tasks(session, project.key, event.deleted_tasks)
    if changed:
        data_changed(session, project)
    if event.imported_annotations:
        jobs.schedule(session, project.key, Kind.SYNC)
    if event.start_training:
        project.full_sync_due_at = time.time()
        jobs.schedule(session, project.key, Kind.TRAIN)


def describe(session: Session, project: ProjectRow, news: Project) -> None:
    """Take over the title and config, unless newer ones are stored."""
    updated_at = news.updated_at.timestamp() if news.updated_at else project.updated_at
    if updated_at >= project.updated_at:
        project.updated_at, project.title = updated_at, news.title or project.title
        set_config(session, project, news.label_config or project.label_config)


def set_config(session: Session, project: ProjectRow, xml: str) -> None:
    """A change of labels or fields calls for a full sync and a training; a change of looks does not."""
    before, project.label_config = project.label_config, xml
    if xml != before and _meaning(xml) != _meaning(before):
        _sync_in_full(session, project)
        data_changed(session, project)


def data_changed(session: Session, project: ProjectRow) -> None:
    """Train after the burst of changes has ended, if there is a model to improve or enough for a first one."""
    first_under_way = session.get_one(JobRow, (project.key, Kind.TRAIN)).lease is not None
    if (
        project.version
        or first_under_way
        or annotations.count_trainable(session, project.key) >= FIRST_MODEL_ANNOTATIONS
    ):
        jobs.schedule(session, project.key, Kind.TRAIN, quiet=_QUIET_SECONDS, at_most=_LONGEST_WAIT_SECONDS)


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
