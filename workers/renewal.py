"""Rewriting our predictions after the labels or the settings have changed.

The label stream asks for new ones itself. A task that is opened from the Data Manager shows those that it has.
"""

import time
from itertools import islice

from ..backend.labelstudio import stream
from ..backend.labelstudio.results import Suggestion
from ..backend.projects import jobs, suggested
from ..backend.projects.schema import LabelSchema
from ..backend.projects.suggested import Origin
from ..backend.projects.tasks import TaskReader, suggest
from ..backend.store import delete_suggestions, suggested_since
from ..model import constants
from .context import JobContext, UnfinishedError


def renew_some(job: JobContext) -> None:
    """Go on through the open tasks for one job's time, if a change has called for that."""
    with job.write() as (session, project):
        first = jobs.held(session, job.lease).seen.get("renewal_from")
    if not first:
        return
    schema, reader, renewed = LabelSchema.of(project), TaskReader(job.settings, job.database), dict[int, Suggestion]()
    with job.label_studio() as (studio, remote):
        tasks = list(islice(stream.predicted_tasks(studio, remote.id, after=first - 1), constants.FILL_TASKS))
        titles = stream.our_titles(studio, remote.id) if tasks else set()
        deadline, resume_at = time.monotonic() + constants.TURN_SECONDS, 0
        for task in tasks:
            job.check()
            if rows := stream.our_rows(task, titles):
                texts = reader.read(project.key, schema, task.id, task.data, task.imported)
                ready = job.recommenders.get(project, schema)
                (suggestion,) = suggest(ready, schema, [texts], progress=job.check)
                if stream.renew(studio, rows, suggestion):
                    renewed[task.id] = suggestion
            resume_at = task.id + 1
            if time.monotonic() > deadline:
                break
        stream.withdraw_if_disconnected(studio, remote, list(renewed), titles)
    with job.write() as (session, _):
        if renewed:
            served = suggested_since(session, project.key, Origin.LIVE, time.time() - constants.TAKEN_SECONDS)
            delete_suggestions(session, project.key, renewed.keys() - served)  # as nobody is looking at the old ones
            suggested.record(session, project.key, ready.number, renewed, Origin.RANKING)
        row = jobs.held(session, job.lease)
        row.seen = row.seen | {"renewal_from": resume_at}
    if resume_at:
        raise UnfinishedError
