"""What is wrong with a running backend, as it sees itself. Each finding is one sentence with its cure."""

import os
from collections.abc import Iterator
from itertools import islice

from redis import RedisError
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from ...model import constants
from ...model.devices import choose_device
from ...model.encoders import Encoders
from ...model.encoders.choice import choose_preset
from ...model.errors import PyramidError, first_line
from ...model.suggest.catalogue import SLOW, Kind, Spec, open_source
from ...model.suggest.source import Brief
from ..labelstudio.client import LabelStudio
from ..labelstudio.config import ConfigError
from ..projects import workers
from ..projects.presets import preset_of
from ..projects.schema import LabelSchema
from ..queues import open_redis
from ..settings import Settings
from ..store import Database, JobRow, ProjectRow, SourceRow, queries, storage_trouble
from ..store.labelled import labelled_tasks, latest_ids
from ..store.sources import all_sources


def diagnose(settings: Settings, database: Database) -> Iterator[str]:
    projects: list[tuple[ProjectRow | None, list[str]]] = []  # with some of the texts of each
    try:
        yield from storage_trouble(settings, database)
        with database.read() as session:
            projects += [(project, _texts(session, project)) for project in queries.all_projects(session)]
            yield from filter(None, [workers.trouble(session)])
            for job in queries.job_rows(session, JobRow.failures > 0):
                yield f"Project {job.project}: {job.message}"
            sources = [(row, session.get_one(ProjectRow, row.project)) for row in all_sources(session)]
            known = {project.key for project in queries.all_projects(session)}
        for row, project in sources:
            if fault := _fault_of(row, project, known, settings):
                yield f"Project {row.project}: the source {row.name} cannot be used: {fault}"
    except DBAPIError as error:
        yield f"The database cannot be reached ({first_line(error)}): start it, or correct PYRAMID_DATABASE_URL"
    if redis := open_redis(settings, timeout=2):
        try:
            with redis:
                redis.ping()
        except RedisError as error:
            yield f"Redis cannot be reached ({first_line(error)}): start it, or correct PYRAMID_REDIS_URL"
    if not os.access(settings.data_dir, os.W_OK):
        yield f"The data folder {settings.data_dir} cannot be written: give it to the user that runs the backend"
    if settings.preset or not projects:
        projects.append((None, []))  # the next one that is connected
    yield from dict.fromkeys(_about_presets(settings, database, projects))
    if settings.label_studio:
        try:
            with LabelStudio(*settings.label_studio) as studio:
                studio.request("GET", "/api/current-user/whoami")
        except PyramidError as error:
            yield f"The backend cannot use its LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY; {error}"


def _about_presets(
    settings: Settings, database: Database, projects: list[tuple[ProjectRow | None, list[str]]]
) -> Iterator[str]:
    for project, texts in projects:
        try:
            if project:
                chosen = preset_of(settings, database, project, texts)
            else:
                chosen = choose_preset(settings.project_preset(None), texts, settings.device)
            Encoders(chosen.preset, choose_device(settings.device))
        except PyramidError as error:
            yield f"No model can be trained ({error}): correct the preset, or name a downloaded folder in it"
            continue
        if project and chosen.is_unfit:
            yield f"Project {project.key}: {chosen.note}"


def _texts(session: Session, project: ProjectRow) -> list[str]:
    """Of its last annotated tasks."""
    try:
        schema = LabelSchema.of(project)
    except ConfigError:
        return []
    ids = list(islice(latest_ids(session, project.key), constants.LANGUAGE_PIECES))
    return [each.text for each in schema.read(labelled_tasks(session, project.key, ids))]


def _fault_of(row: SourceRow, project: ProjectRow, known: set[str], settings: Settings) -> str | None:
    """A model is loaded. An LLM is asked once, about no task's text and outside its budget."""
    spec = Spec(**row.spec)
    if spec.kind is Kind.PROJECT and spec.model not in known:
        return f"project {spec.model} has been erased: remove it with `pyramid-ner sources --remove`"
    if spec.kind not in SLOW or row.retired:
        return row.message if spec.kind not in SLOW else None
    if spec.budget and row.calls >= spec.budget:
        return f"its budget of {spec.budget:,} calls is spent: run `start-from --llm` again for more"
    try:
        opened = open_source(spec, None, Brief(dict.fromkeys(LabelSchema.of(project).labels, ""), settings.device))
        getattr(opened.source, "check", tuple)()
    except PyramidError as error:
        return str(error)
    return None
