"""Asking slow sources ahead of the annotators. It can take long, so it makes way for every other job."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from ...backend.labelstudio import stream
from ...backend.labelstudio.client import LabelStudio
from ...backend.labelstudio.config import on_offer
from ...backend.labelstudio.messages import OpenTask
from ...backend.projects import schedule
from ...backend.projects.asking import SlowSource
from ...backend.projects.borrowing import documents_of
from ...backend.projects.schema import LabelSchema
from ...backend.projects.tasks import TaskTexts
from ...model import constants
from ...model.learning.teaching import words_to_guess
from ...model.suggest.catalogue import Kind
from .. import open_tasks
from ..context import JobContext


def run(job: JobContext) -> None:
    """First about the tasks that come next. If the sources are new, then about those that are to teach the model."""
    project = job.project()
    if job.settings.label_studio is None or on_offer(project.label_config) is None:
        return
    schema, is_new = LabelSchema.of(project), project.asked_revision != project.sources_revision
    with job.database.read() as session:
        words = words_to_guess(sum(each.words for each in documents_of(session, project))) if is_new else 0
    ready = job.recommenders.get(project, schema)
    with job.label_studio() as (studio, remote):
        coming = (
            list(open_tasks.read(job, schema, _coming(studio, remote.id, project.queue))) if ready.sources.slow else []
        )
        teaching = open_tasks.to_teach_with(job, studio, remote.id, schema, words)
    for source in ready.sources.slow:
        _ask(job, source, coming)
    for source in ready.sources.slow:
        _ask(job, source, teaching[: constants.LLM_TEACHING_TASKS if source.spec.kind is Kind.LLM else None])
    if is_new:
        without_model = ready._replace(recommender=replace(ready.recommender, model=None))
        has_teachers = bool(open_tasks.guess(job, without_model, schema, teaching))
        with job.write() as (session, locked):
            if has_teachers or locked.has_teachers:
                schedule.teach(session, locked)
            locked.asked_revision, locked.has_teachers = project.sources_revision, has_teachers


def _coming(studio: LabelStudio, project_id: int, queue: list[int]) -> list[OpenTask]:
    """The head of the queue, or else the first open tasks."""
    queued = {task.id: task for task in stream.open_tasks(studio, project_id, ids=queue[: constants.ASKED_AHEAD])}
    first = [queued[id_] for id_ in queue if id_ in queued]
    return first or list(islice(stream.open_tasks(studio, project_id), constants.ASKED_AHEAD))


def _ask(job: JobContext, source: SlowSource, tasks: Sequence[TaskTexts]) -> None:
    for task in tasks:
        job.check()
        kept = source.kept(task.questions)
        source.ask([each for each in task.questions if each not in kept], job.check)
        job.make_way()
