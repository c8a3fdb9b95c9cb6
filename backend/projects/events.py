"""What a webhook, a new labeling config or new extra params change in a project."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from difflib import get_close_matches
from typing import Literal

from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from ...model import constants
from ..labelstudio.config import Config, ConfigError, on_offer, parse_config
from ..labelstudio.details import can_choose
from ..labelstudio.events import Event
from ..labelstudio.messages import ERASED, RANKED_SAMPLING, Project
from ..labelstudio.options import Options, parse_options
from ..store import ErasedRow, JobRow, ProjectRow
from . import annotations, jobs, schedule
from .job_kinds import JobKind
from .schema import schema_of

_AFFECT_LEARNING = {"label_map", "leave_out_annotators", "leave_out_random", "review_annotations", "weigh_annotators"}
_AFFECT_SUGGESTIONS = {"threshold", "thresholds", "hide_labels", "blind_share", "nesting"}
_INSTRUCTIONS = 8000  # characters, as they go into each prompt to an LLM


class ErasedError(ConfigError):
    """A call about a project that `forget` has erased."""


def refuse_if_erased(session: Session, key: str) -> None:
    if (erased := session.get(ErasedRow, key)) and not erased.may_return:
        raise ErasedError(f"{ERASED}: run `pyramid-ner connect` to fetch it again")


def lock_project(session: Session, key: str) -> ProjectRow:
    """The project, locked until the transaction ends. A new one is registered, and due for a sync."""
    if project := session.get(ProjectRow, key, with_for_update=True):
        return project
    refuse_if_erased(session, key)
    with suppress(IntegrityError), session.begin_nested():  # another process may be registering it too
        erased = session.get(ErasedRow, key)
        past = {"was_erased": True, "revision": erased.revision + 1} if erased else {}
        session.add(ProjectRow(key=key, registered_at=time.time(), **past))
        session.flush()
        session.add_all(JobRow(project=key, kind=kind) for kind in JobKind)
        jobs.make_due(session, key, JobKind.SYNC)
    return session.get_one(ProjectRow, key, with_for_update=True)


def record_event(session: Session, event: Event) -> ProjectRow:
    project = lock_project(session, event.project.key)
    describe(session, project, event.project, "update" if event.project_updated else "other")
    offered = on_offer(event.project.label_config or project.label_config) if event.annotated else None
    offer_id = annotations.store_offer(session, project, offered)
    changed = annotations.save(session, project, event.annotated, lambda _: offer_id)
    changed += annotations.delete_annotations(session, project, event.deleted_annotations)
    changed += annotations.delete_tasks(session, project, event.deleted_tasks)
    if changed:
        schedule.data_changed(session, project, None if event.deleted_annotations or event.deleted_tasks else changed)
    if event.imported_annotations or event.deleted_tasks:  # a sync also clears deleted tasks out of the cache
        jobs.make_due(session, project.key, JobKind.SYNC)
    schedule.tasks_taken(session, project, {*(each.id for each in event.annotated), *event.deleted_tasks})
    if event.imported_tasks or (event.start_training and len(project.queue) < constants.LOW_QUEUE_TASKS):
        schedule.order_is_stale(session, project)
    if event.imported_tasks and not project.version:  # the sources may now have tasks to label
        project.asked_revision = -1
        if project.sources_revision or project.synced_at:
            jobs.make_due(session, project.key, JobKind.ASK, constants.QUIET_SECONDS, constants.LONGEST_WAIT_SECONDS)
    if event.start_training:
        schedule.train_now(session, project)
    return project


def record_setup(session: Session, key: str, xml: str, options: str) -> ProjectRow:
    """`/setup` brings the config of this moment, but not the time at which it was saved."""
    project = lock_project(session, key)
    project.config_is_undated |= xml != project.label_config
    schema, is_back = schema_of(xml, options), project.was_erased and not project.options
    known = (schema.options if is_back else parse_options(project.options)).labels_named
    known += [new for new in schema.options.label_map.values() if can_choose(schema.config, schema.options.rename(new))]
    for name in schema.options.labels_named:
        if name not in known and not schema.current_name(name):  # one that was known has only left the config since
            close = "".join(f": did you mean {each!r}?" for each in get_close_matches(name, schema.labels, 1))
            raise ConfigError(f"the extra params name the label {name!r}, which the labeling config lacks{close}")
    with _settings_change(session, project):
        _set_config(session, project, xml)
        _set_options(session, project, options)
    return project


def describe(session: Session, project: ProjectRow, news: Project, by: Literal["sync", "update", "other"]) -> None:
    """Take over the title, config and sampling, unless newer ones are stored.

    A config from `/setup` may be newer than any webhook. It gives way only to a sync, or to news of a later update.
    """
    updated_at = news.updated_at.timestamp() if news.updated_at else project.updated_at
    if updated_at < project.updated_at:
        return
    is_newer = by == "sync" or (by == "update" and updated_at > project.updated_at) or not project.config_is_undated
    if news.label_config and (is_newer or news.label_config == project.label_config):
        project.config_is_undated &= not is_newer and updated_at == project.updated_at
        with _settings_change(session, project):
            _set_config(session, project, news.label_config)
    project.updated_at, project.title = updated_at, news.title or project.title
    if news.expert_instruction is not None:
        project.instructions = news.expert_instruction[:_INSTRUCTIONS]
    before, project.sampling = project.sampling, news.sampling or project.sampling
    if before != project.sampling == RANKED_SAMPLING:
        schedule.order_is_stale(session, project)


@contextmanager
def _settings_change(session: Session, project: ProjectRow) -> Iterator[None]:
    """While a project has nothing to suggest from, no setting changes its suggestions, so they keep their name."""
    is_blank = not project.version and project.revision == project.plain_revision
    before = project.revision
    yield
    if is_blank:
        project.plain_revision = project.revision
    elif project.revision != before and project.synced_at and _meaning(project.label_config):  # only with a token
        schedule.renew_predictions(session, project)


def _set_options(session: Session, project: ProjectRow, text: str) -> None:
    before, after = parse_options(project.options), parse_options(text)
    project.options = text
    changed = {name for name in Options.model_fields if getattr(before, name) != getattr(after, name)}
    project.revision += bool(changed & (_AFFECT_LEARNING | _AFFECT_SUGGESTIONS))
    if changed & {*_AFFECT_LEARNING, "preset"} or after.self_training > before.self_training:
        schedule.retry_failed(session, project)
        schedule.retrain_soon(session, project)
    if changed & {"review_annotations", "review_tab"}:
        jobs.make_due(session, project.key, JobKind.SYNC)  # which keeps the tab
    if changed - {"preset", "review_tab"}:
        schedule.order_is_stale(session, project)


def _set_config(session: Session, project: ProjectRow, xml: str) -> None:
    """A change of labels or fields calls for a full sync and a training; a change of looks does not."""
    before, project.label_config = project.label_config, xml
    if xml != before and _meaning(xml) != _meaning(before):
        schedule.sync_in_full(session, project)
        schedule.data_changed(session, project)
        schedule.order_is_stale(session, project)
        if project.has_teachers:  # their kept answers may be for other labels or texts
            project.asked_revision = -1


def _meaning(xml: str) -> Config | None:
    try:
        return parse_config(xml)
    except ConfigError:
        return None
