"""What is wrong with a running backend, as it sees itself. Each finding is one sentence with its cure."""

import os
from collections.abc import Iterator

from redis import RedisError
from sqlalchemy.exc import DBAPIError

from ...model.devices import choose_device
from ...model.encoders import Encoders
from ...model.errors import PyramidError, first_line
from ..labelstudio.client import LabelStudio
from ..labelstudio.options import parse_options
from ..projects import workers
from ..queues import open_redis
from ..settings import Settings
from ..store import Database, JobRow, queries, storage_trouble


def diagnose(settings: Settings, database: Database) -> Iterator[str]:
    presets: set[str | None] = {None}
    try:
        yield from storage_trouble(settings, database)
        with database.read() as session:
            presets |= {parse_options(project.options).preset for project in queries.all_projects(session)}
            yield from filter(None, [workers.trouble(session)])
            for job in queries.job_rows(session, JobRow.failures > 0):
                yield f"Project {job.project}: {job.message}"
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
    for name in presets:
        try:
            Encoders(settings.project_preset(name), choose_device(settings.device))
        except PyramidError as error:
            yield f"No model can be trained ({error}): correct the preset, or name a downloaded folder in it"
    if settings.label_studio:
        try:
            with LabelStudio(*settings.label_studio) as studio:
                studio.request("GET", "/api/current-user/whoami")
        except PyramidError as error:
            yield f"The backend cannot use its LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY; {error}"
