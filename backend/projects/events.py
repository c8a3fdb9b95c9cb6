"""What a webhook, a new labeling config or new extra params change in a project."""

from contextlib import suppress

from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from ...model import constants
from ..labelstudio.config import Config, ConfigError, on_offer, parse_config
from ..labelstudio.events import Event
from ..labelstudio.messages import RANKED_SAMPLING, Project
from ..labelstudio.options import parse_options
from ..store import JobRow, ProjectRow
from . import annotations, jobs, schedule
from .job_kinds import JobKind

_AFFECT_TRAINING = {"preset", "label_map", "leave_out_annotators", "leave_out_random"}


def lock_project(session: Session, key: str) -> ProjectRow:
    """The project, locked until the transaction ends. A new one is registered, and due for a sync."""
    if project := session.get(ProjectRow, key, with_for_update=True):
        return project
    with suppress(IntegrityError), session.begin_nested():  # another process may be registering it too
        session.add(ProjectRow(key=key))
        session.flush()
        session.add_all(JobRow(project=key, kind=kind) for kind in JobKind)
        jobs.make_due(session, key, JobKind.SYNC)
    return session.get_one(ProjectRow, key, with_for_update=True)


def record_event(session: Session, event: Event) -> None:
    project = lock_project(session, event.project.key)
    describe(session, project, event.project)
    offered = on_offer(event.project.label_config or project.label_config)
    changed = annotations.save(session, project.key, event.annotated, lambda _: offered)
    changed += annotations.delete_annotations(session, project.key, event.deleted_annotations)
    changed += annotations.delete_tasks(session, project.key, event.deleted_tasks)
    if changed:
        schedule.data_changed(session, project, None if event.deleted_annotations or event.deleted_tasks else changed)
    if event.imported_annotations or event.deleted_tasks:  # a sync also clears deleted tasks out of the cache
        jobs.make_due(session, project.key, JobKind.SYNC)
    queue = [task for task in project.queue if task not in {each.id for each in event.annotated}]
    running_low = len(queue) < min(len(project.queue), constants.LOW_QUEUE_TASKS)
    project.queue = queue
    if event.imported_tasks or running_low:
        schedule.order_is_stale(session, project)
    if event.start_training:
        schedule.train_now(session, project)


def describe(session: Session, project: ProjectRow, news: Project) -> None:
    """Take over the title, config and sampling, unless newer ones are stored."""
    updated_at = news.updated_at.timestamp() if news.updated_at else project.updated_at
    if updated_at >= project.updated_at:
        project.updated_at, project.title = updated_at, news.title or project.title
        set_config(session, project, news.label_config or project.label_config)
        before, project.sampling = project.sampling, news.sampling or project.sampling
        if before != project.sampling == RANKED_SAMPLING:
            schedule.order_is_stale(session, project)


def set_options(session: Session, project: ProjectRow, text: str) -> None:
    before, after = parse_options(project.options), parse_options(text)
    project.options = text
    if before.model_dump(include=_AFFECT_TRAINING) != after.model_dump(include=_AFFECT_TRAINING):
        schedule.data_changed(session, project)
    elif before != after:
        schedule.order_is_stale(session, project)


def set_config(session: Session, project: ProjectRow, xml: str) -> None:
    """A change of labels or fields calls for a full sync and a training; a change of looks does not."""
    before, project.label_config = project.label_config, xml
    if xml != before and _meaning(xml) != _meaning(before):
        schedule.sync_in_full(session, project)
        schedule.data_changed(session, project)


def _meaning(xml: str) -> Config | None:
    try:
        return parse_config(xml)
    except ConfigError:
        return None
