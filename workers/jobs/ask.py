"""Asking slow sources ahead of the annotators. It can take long, so it makes way for every other job."""

from collections.abc import Sequence
from itertools import chain, islice

from ...backend.labelstudio import stream
from ...backend.projects import schedule
from ...backend.projects.asking import SlowSource
from ...backend.projects.schema import LabelSchema
from ...backend.projects.tasks import TaskTexts
from ...backend.store import count_trainable
from ...model import constants
from ...model.suggest.catalogue import Kind
from .. import open_tasks
from ..context import JobContext


def run(job: JobContext) -> None:
    """First about the tasks that come next. While there is no model, then about those that are to teach the first."""
    project = job.project()
    if job.settings.label_studio is None:
        return
    schema = LabelSchema.of(project)
    sources = job.recommenders.sources(project, schema)
    with job.database.read() as session:
        teaches = not project.version and count_trainable(session, project.key) < constants.FIRST_MODEL_ANNOTATIONS
    if not (sources.slow or teaches):
        return
    with job.label_studio() as (studio, remote):
        queued = {task.id: task for task in stream.open_tasks(studio, remote.id, ids=project.queue[: constants.ASKED_AHEAD])}
        first = (queued[id_] for id_ in project.queue if id_ in queued)
        coming = list(open_tasks.read(job, schema, islice(chain(first, stream.open_tasks(studio, remote.id)), constants.ASKED_AHEAD)))
        teaching = open_tasks.to_teach_with(job, studio, remote.id, schema, constants.GUESSED_WORDS) if teaches else []
    for source in sources.slow:
        _ask(job, source, coming)
    for source in sources.slow:
        _ask(job, source, teaching[: constants.LLM_TEACHING_TASKS if source.spec.kind is Kind.LLM else None])
    if teaching and (sources.fast or sources.slow or (sources.uses_predictions and any(t.imported for t in teaching))):
        with job.write() as (session, project):
            if not project.version:
                schedule.teach(session, project)


def _ask(job: JobContext, source: SlowSource, tasks: Sequence[TaskTexts]) -> None:
    for task in tasks:
        job.check()
        kept = source.kept(task.questions)
        source.ask([each for each in task.questions if each not in kept], job.check)
        job.make_way()
