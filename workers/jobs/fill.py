"""Rewriting our predictions in Label Studio: those that a request had no time for, and those that are stale.

The label stream asks for new ones itself. A task that is opened from the Data Manager shows those that it has.
"""

import time
from collections.abc import Iterable, Iterator
from itertools import islice

from ...backend.labelstudio import stream
from ...backend.labelstudio.messages import OpenTask
from ...backend.labelstudio.results import Suggestion
from ...backend.projects import jobs, suggested
from ...backend.projects.recommenders import Ready
from ...backend.projects.schema import LabelSchema
from ...backend.projects.suggested import Origin
from ...backend.projects.tasks import TaskReader, suggest
from ...backend.settings import is_unreached
from ...backend.store import delete_suggestions, suggested_since, suggestion_times
from ...model import constants
from ..context import JobContext, UnfinishedError


def run(job: JobContext) -> None:
    with job.write() as (session, project):
        first = jobs.held(session, job.lease).seen.get("renewal_from")
        waiting = suggestion_times(session, project.key, Origin.UNREACHED, constants.FILL_TASKS)
    if job.settings.label_studio and (first or waiting):
        ready = job.recommenders.get(project, schema := LabelSchema.of(project))
        is_moving = _fill(job, ready, schema, waiting) if waiting else False
        if first:
            _renew(job, ready, schema, first)
        raise UnfinishedError(0 if first or is_moving else constants.RETRY_SECONDS[0])


def _fill(job: JobContext, ready: Ready, schema: LabelSchema, waiting: dict[int, float]) -> bool:
    """Returns False if Label Studio has yet to store the empty prediction of each of these tasks."""
    filled = dict[int, Suggestion]()
    with job.label_studio() as (studio, remote):
        tasks = list(stream.open_tasks(studio, remote.id, ids=list(waiting)))
        empty = {task.id: row for task in tasks for row in task.predictions if is_unreached(row.model_version)}
        for task, suggestion in _one_turn(job, ready, schema, (task for task in tasks if task.id in empty)):
            stream.rewrite(studio, empty[task.id], suggestion.as_prediction(ready.name))
            filled[task.id] = suggestion
    recent = {task.id for task in tasks if waiting[task.id] > time.time() - constants.FILL_PATIENCE_SECONDS}
    with job.write() as (session, project):
        suggested.record(session, project.key, ready.number, filled, Origin.BULK)
        delete_suggestions(session, project.key, waiting.keys() - recent - empty.keys())
    return bool(filled or not recent)


def _renew(job: JobContext, ready: Ready, schema: LabelSchema, first: int) -> None:
    """From the task with this id on."""
    renewed = dict[int, Suggestion]()
    with job.label_studio() as (studio, remote):
        tasks = list(islice(stream.predicted_tasks(studio, remote.id, after=first - 1), constants.FILL_TASKS))
        titles = stream.our_titles(studio, remote.id)
        left = {task.id: rows for task in tasks if (rows := stream.our_rows(task, titles))}
        for task, suggestion in _one_turn(job, ready, schema, (task for task in tasks if task.id in left)):
            if stream.renew(studio, left.pop(task.id), suggestion):
                renewed[task.id] = suggestion
        stream.withdraw_if_disconnected(studio, remote, list(renewed), titles)
    with job.write() as (session, project):
        served = suggested_since(session, project.key, Origin.LIVE, time.time() - constants.TAKEN_SECONDS)
        delete_suggestions(session, project.key, renewed.keys() - served)  # as nobody is looking at the old ones
        suggested.record(session, project.key, ready.number, renewed, Origin.RANKING)
        row = jobs.held(session, job.lease)
        row.seen = row.seen | {"renewal_from": min(left, default=tasks[-1].id + 1) if tasks else None}


def _one_turn(
    job: JobContext, ready: Ready, schema: LabelSchema, tasks: Iterable[OpenTask]
) -> Iterator[tuple[OpenTask, Suggestion]]:
    reader, deadline = TaskReader(job.settings, job.database), time.monotonic() + constants.TURN_SECONDS
    for task in tasks:
        job.check()
        texts = reader.read(job.lease.project, schema, task.id, task.data, task.imported)
        yield task, suggest(ready, schema, [texts], progress=job.check)[0]
        if time.monotonic() > deadline:
            return
