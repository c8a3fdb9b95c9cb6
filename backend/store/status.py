"""The state of each project, as `/api/projects` and `status` report it."""

import time
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from ..labelstudio.config import ConfigError, parse_config
from ..settings import version_name
from .annotations import count_trainable
from .jobs import Kind
from .projects import FIRST_MODEL_ANNOTATIONS
from .tables import JobRow, ProjectRow, VersionRow

State = Literal["idle", "queued", "training", "failed"]


@dataclass(frozen=True)
class ProjectStatus:
    project: str
    title: str
    annotations: int  # how many it can train on
    model_version: str
    state: State
    messages: list[str]


def project_statuses(session: Session) -> list[ProjectStatus]:
    projects = sorted(session.scalars(select(ProjectRow)), key=lambda project: (project.label_studio_id, project.key))
    return [_status(session, project) for project in projects]


def _status(session: Session, project: ProjectRow) -> ProjectStatus:
    train = session.get_one(JobRow, (project.key, Kind.TRAIN))
    sync = session.get_one(JobRow, (project.key, Kind.SYNC))
    annotations = count_trainable(session, project.key)
    state = _state(train, sync)
    messages = [message for message in (train.message, sync.message) if message]
    try:
        parse_config(project.label_config)
    except ConfigError as error:
        messages.append(f"No suggestions: {error}")
    if version := session.get(VersionRow, (project.key, project.version)):
        messages += version.warnings
    elif state == "idle" and annotations < FIRST_MODEL_ANNOTATIONS:
        messages.append(f"The first model is trained at {FIRST_MODEL_ANNOTATIONS} annotations, or on Start Training")
    return ProjectStatus(project.key, project.title, annotations, version_name(project.version), state, messages)


def _state(train: JobRow, sync: JobRow) -> State:
    now = time.time()
    if train.lease_until > now:
        return "training"
    if train.failures and train.due_at and train.due_at > now:
        return "failed"
    syncing = sync.lease or (sync.due_at and sync.due_at <= now)
    return "queued" if train.due_at or train.lease or syncing else "idle"
