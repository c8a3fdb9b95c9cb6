"""Filling in the empty predictions that a request too large for its time limit left, and renewing stale ones."""

import time

from ...backend.labelstudio import stream
from ...backend.projects import suggested
from ...backend.projects.schema import LabelSchema
from ...backend.projects.suggested import Origin
from ...backend.projects.tasks import TaskReader, suggest
from ...backend.settings import is_unreached
from ...backend.store import delete_suggestions, suggestion_times
from ...model import constants
from ..context import JobContext, UnfinishedError
from ..renewal import renew_some


def run(job: JobContext) -> None:
    if job.settings.label_studio:
        pause = _fill(job)
        renew_some(job)
        if pause is not None:
            raise UnfinishedError(pause)


def _fill(job: JobContext) -> float | None:
    """Returns how long to pause, if more are waiting. Label Studio takes a while to store them all."""
    project = job.project()
    with job.database.read() as session:
        waiting = suggestion_times(session, project.key, Origin.UNREACHED, constants.FILL_TASKS)
    if not waiting:
        return None
    schema, reader = LabelSchema.of(project), TaskReader(job.settings, job.database)
    ready = job.recommenders.get(project, schema)
    deadline, filled = time.monotonic() + constants.TURN_SECONDS, {}
    with job.label_studio() as (studio, remote):
        tasks = list(stream.open_tasks(studio, remote.id, ids=list(waiting)))
        empty = [(task, row) for task in tasks for row in task.predictions if is_unreached(row.model_version)]
        for task, row in empty:
            job.check()
            texts = reader.read(project.key, schema, task.id, task.data, task.imported)
            (filled[task.id],) = suggest(ready, schema, [texts], progress=job.check)
            stream.rewrite(studio, row, filled[task.id].as_prediction(ready.name))
            if time.monotonic() > deadline:
                break
    unstored = {task.id for task in tasks if waiting[task.id] > time.time() - constants.FILL_PATIENCE_SECONDS}
    with job.write() as (session, project):
        suggested.record(session, project.key, ready.number, filled, Origin.BULK)
        delete_suggestions(session, project.key, waiting.keys() - unstored - {task.id for task, _ in empty})
        if suggestion_times(session, project.key, Origin.UNREACHED, 1):
            return 0 if filled else constants.RETRY_SECONDS[0]
    return None
