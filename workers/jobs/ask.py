"""Asking slow sources ahead of the annotators."""

from collections.abc import Sequence
from itertools import islice

from ...backend.labelstudio import stream
from ...backend.labelstudio.client import LabelStudio
from ...backend.labelstudio.config import on_offer
from ...backend.labelstudio.messages import OpenTask
from ...backend.projects.asking import SlowSource
from ...backend.projects.borrowing import documents_of
from ...backend.projects.job_kinds import JobKind
from ...backend.projects.schema import LabelSchema
from ...backend.projects.tasks import TaskTexts
from ...backend.store import JobRow
from ...model import constants
from ...model.learning.teaching import words_to_guess
from ...model.suggest.catalogue import Kind
from .. import open_tasks
from ..context import JobContext, JobFailedError


def run(job: JobContext) -> None:
    """First about the tasks that come next. If the sources are new, then about those that are to teach the model.

    If a source leaves some of those unanswered, the job fails, so that it goes on with them after a growing pause.
    """
    project = job.project()
    if job.settings.label_studio is None or on_offer(project.label_config) is None:
        return
    schema, is_new = LabelSchema.of(project), project.asked_revision != project.sources_revision
    with job.database.read() as session:
        is_resumed = session.get_one(JobRow, (project.key, JobKind.ASK)).failures > 0
        teaches = (is_new or is_resumed) and not open_tasks.has_imported_model(session, project)
        words = words_to_guess(list(documents_of(session, project))) if teaches else 0
    ready = job.recommenders.get(project, schema)
    with job.label_studio() as (studio, remote):
        coming = (
            list(open_tasks.read(job, schema, _coming(studio, remote.id, project.queue))) if ready.sources.slow else []
        )
        teaching = open_tasks.to_teach_with(job, studio, remote.id, schema, words)
    shares = {
        source: teaching[: constants.LLM_TEACHING_TASKS if source.spec.kind is Kind.LLM else None]
        for source in ready.sources.slow
    }
    answers = sum(_ask(job, source, coming) for source in shares)
    answers += sum(_ask(job, source, tasks) for source, tasks in shares.items())
    if is_new or (teaching and answers):
        has_teachers = bool(open_tasks.guess(job, ready, schema, teaching))
        with job.write() as (_, locked):
            if has_teachers or locked.has_teachers:
                locked.note("guesses")
            locked.asked_revision, locked.has_teachers = project.sources_revision, has_teachers
    for source, tasks in shares.items():
        if source.missing([each for task in tasks for each in task.questions]):
            raise JobFailedError(f"The source {source.spec.name} will be asked again to label tasks for the model")


def _coming(studio: LabelStudio, project_id: int, queue: list[int]) -> list[OpenTask]:
    """The head of the queue, or else the first open tasks."""
    queued = {task.id: task for task in stream.open_tasks(studio, project_id, ids=queue[: constants.ASKED_AHEAD])}
    first = [queued[id_] for id_ in queue if id_ in queued]
    return first or list(islice(stream.open_tasks(studio, project_id), constants.ASKED_AHEAD))


def _ask(job: JobContext, source: SlowSource, tasks: Sequence[TaskTexts]) -> int:
    """Returns the number of new answers."""
    answers = 0
    for task in tasks:
        job.check()
        answers += len(source.ask(source.missing(task.questions), job.check))
    return answers
