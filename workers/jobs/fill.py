"""Filling in the empty predictions that a request too large for its time limit left in Label Studio."""

import time

from ...backend.labelstudio import stream
from ...backend.projects import jobs, suggested
from ...backend.projects.schema import Guidelines
from ...backend.projects.texts import Texts, to_prediction
from ...backend.settings import is_unread, version_name
from ..context import Job

_TASKS_IN_A_ROUND = 100
_SECONDS_IN_A_ROUND = 15  # so that training gets its turn
_PATIENCE_SECONDS = 1800  # Label Studio stores a large answer at about six tasks a second


def fill(job: Job) -> str | None:
    project = job.project()
    with job.database.read() as session:
        waiting = suggested.unread(session, project.key, _TASKS_IN_A_ROUND)
    if job.settings.label_studio is None or not waiting:
        return None
    guidelines, texts = Guidelines.of(project), Texts(job.settings)
    number, assistant = job.assistants.get(project, guidelines)
    deadline, results = time.monotonic() + _SECONDS_IN_A_ROUND, {}
    with job.label_studio() as (studio, remote):
        tasks = list(stream.open_tasks(studio, remote.id, ids=list(waiting)))
        empty = [(task, row) for task in tasks for row in task.predictions if is_unread(row.model_version)]
        for task, row in empty:
            job.check()
            read = texts.read(project.key, guidelines.config, task.id, task.data)
            prediction = to_prediction(read, assistant.suggest([text for _, text in read.texts]), version_name(number))
            stream.rewrite(studio, row, prediction)
            results[task.id] = prediction["result"]
            if time.monotonic() > deadline:
                break
    unstored = {task.id for task in tasks if waiting[task.id] > time.time() - _PATIENCE_SECONDS}
    with job.write() as (session, project):
        suggested.record(session, project.key, number, results, suggested.Source.LIVE)
        suggested.drop(session, project.key, waiting.keys() - unstored - {task.id for task, _ in empty})
        if suggested.unread(session, project.key, 1):
            wait = 0 if results else jobs.FILL_AFTER
            jobs.schedule(session, project.key, jobs.Kind.FILL, quiet=wait, at_most=wait)
    return None
