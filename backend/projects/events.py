"""What a webhook, a new labeling config or new extra params change in a project."""

import time
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from difflib import get_close_matches
from typing import Literal

from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from ..labelstudio.config import Config, ConfigError, on_offer, parse_config
from ..labelstudio.details import can_choose
from ..labelstudio.events import Event
from ..labelstudio.messages import ERASED, Project
from ..labelstudio.options import AFFECT_LEARNING, AFFECT_SUGGESTIONS, parse_options
from ..store import Database, ErasedRow, ProjectRow
from . import annotations
from .job_kinds import Request
from .reconcile import reconcile
from .schema import schema_of

_INSTRUCTIONS = 8000  # characters, as they go into each prompt to an LLM


class ErasedError(ConfigError):
    """A call about a project that `forget` has erased."""


def refuse_if_erased(session: Session, key: str) -> None:
    if (erased := session.get(ErasedRow, key)) and not erased.may_return:
        raise ErasedError(f"{ERASED}: run `pyramid-ner connect` to fetch it again")


@contextmanager
def changing(database: Database, key: str) -> Iterator[tuple[Session, ProjectRow]]:
    """A transaction on the locked project, which ends by making due the jobs that the change calls for."""
    with database.write() as session:
        yield session, (project := lock_project(session, key))
        reconcile(session, project)


def lock_project(session: Session, key: str) -> ProjectRow:
    """The project, locked until the transaction ends. A new one is registered."""
    if project := session.get(ProjectRow, key, with_for_update=True):
        return project
    refuse_if_erased(session, key)
    with suppress(IntegrityError), session.begin_nested():  # another process may be registering it too
        erased = session.get(ErasedRow, key)
        past = {"was_erased": True, "revision": erased.revision + 1} if erased else {}
        session.add(project := ProjectRow(key=key, registered_at=time.time(), **past))
        session.flush()
        reconcile(session, project)
    return session.get_one(ProjectRow, key, with_for_update=True)


def record_event(session: Session, project: ProjectRow, event: Event) -> None:
    describe(project, event.project, "update" if event.project_updated else "other")
    offered = on_offer(event.project.label_config or project.label_config) if event.annotated else None
    offer_id = annotations.store_offer(session, project, offered)
    annotations.save(session, project, event.annotated, lambda _: offer_id)
    annotations.delete_annotations(session, project, event.deleted_annotations)
    annotations.delete_tasks(session, project, event.deleted_tasks)
    take_from_queue(project, {*(each.id for each in event.annotated), *event.deleted_tasks})
    if event.imported_tasks:
        project.note("import")
    if event.start_training:
        start_training(project)


def start_training(project: ProjectRow) -> None:
    """Ask to fetch the whole project, to train however few annotations it has, and to review them."""
    project.note("start training")
    project.review_request = Request.ASKED


def take_from_queue(project: ProjectRow, tasks: Container[int]) -> None:
    """For tasks that were served, annotated or deleted."""
    if len(queue := [task for task in project.queue if task not in tasks]) < len(project.queue):
        project.queue = queue
        project.note("taken")


def record_setup(project: ProjectRow, xml: str, options: str) -> None:
    """`/setup` brings the config of this moment, but not the time at which it was saved."""
    check_labels_named(project, xml, options)
    project.config_is_undated |= xml != project.label_config
    _set(project, xml, options)


def check_labels_named(project: ProjectRow, xml: str, options: str) -> None:
    schema, is_back = schema_of(xml, options), project.was_erased and not project.options
    known = (schema.options if is_back else parse_options(project.options)).labels_named
    known += [new for new in schema.options.label_map.values() if can_choose(schema.config, schema.options.rename(new))]
    for name in schema.options.labels_named:
        if name not in known and not schema.current_name(name):  # one that was known has only left the config since
            close = "".join(f": did you mean {each!r}?" for each in get_close_matches(name, schema.labels, 1))
            raise ConfigError(f"the extra params name the label {name!r}, which the labeling config lacks{close}")


def describe(project: ProjectRow, news: Project, by: Literal["sync", "update", "other"]) -> None:
    """Take over the title, config and sampling, unless newer ones are stored.

    A config from `/setup` may be newer than any webhook. It gives way only to a sync, or to news of a later update.
    """
    updated_at = news.updated_at.timestamp() if news.updated_at else project.updated_at
    if updated_at < project.updated_at:
        return
    is_newer = by == "sync" or (by == "update" and updated_at > project.updated_at) or not project.config_is_undated
    if news.label_config and (is_newer or news.label_config == project.label_config):
        project.config_is_undated &= not is_newer and updated_at == project.updated_at
        _set(project, news.label_config, project.options)
    project.updated_at, project.title = updated_at, news.title or project.title
    if news.expert_instruction is not None:
        project.instructions = news.expert_instruction[:_INSTRUCTIONS]
    project.sampling = news.sampling or project.sampling


def _set(project: ProjectRow, xml: str, options: str) -> None:
    """While a project has nothing to suggest from, no setting changes its suggestions, so they keep their name."""
    is_blank = not project.version and project.revision == project.plain_revision
    if xml != project.label_config and _meaning(xml) != _meaning(project.label_config):  # and not only its looks
        project.revision += 1
        project.note("labels")
    before, after = parse_options(project.options), parse_options(options)
    if any(getattr(before, name) != getattr(after, name) for name in AFFECT_LEARNING | AFFECT_SUGGESTIONS):
        project.revision += 1
    project.label_config, project.options = xml, options
    if is_blank:
        project.plain_revision = project.revision


def _meaning(xml: str) -> Config | None:
    try:
        return parse_config(xml, has_vocabulary=True)
    except ConfigError:
        return None
