"""The open tasks that a project's model learns from, as its sources or other models label them."""

from collections.abc import Iterable, Iterator, Sequence

from sqlalchemy.orm import Session

from ..backend.labelstudio import stream
from ..backend.labelstudio.client import LabelStudio
from ..backend.labelstudio.messages import OpenTask
from ..backend.projects.job_kinds import JobKind
from ..backend.projects.recommenders import Ready
from ..backend.projects.schema import LabelSchema
from ..backend.projects.tasks import TaskReader, TaskTexts, weigh
from ..backend.store import ProjectRow, TaskRow, VersionRow, by_id
from ..model import constants
from ..model.batches import take
from ..model.learning.documents import count_words, is_held_out
from ..model.learning.teaching import guessed
from ..model.learning.version import Lineage, Version
from ..model.suggest.source import MODEL
from ..model.text import Document
from .context import JobContext

_LOOKED_AT = 2000  # tasks, in case few of them are of any use


def has_imported_model(session: Session, project: ProjectRow) -> bool:
    """Such a model knows more than the sources' guesses could teach it, and could never unlearn them."""
    row = session.get(VersionRow, (project.key, project.version))
    return row is not None and Lineage(**row.lineage).first_words is None


def is_forgotten(job: JobContext, task: int | None) -> bool:
    """Label Studio still has such a task."""
    with job.database.read() as session:
        row = session.get(TaskRow, (job.lease.project, task))
        return bool(row and row.forgotten)


def deleted(job: JobContext, *versions: Version | None) -> set[int]:
    """The open tasks that these have learned from, and that have been deleted or forgotten since."""
    ids = {task for version in versions if version for task in version.lineage.open_tasks}
    with job.database.read() as session:
        return {id_ for id_, row in by_id(session, TaskRow, job.lease.project, ids).items() if row.deleted}


def read(job: JobContext, schema: LabelSchema, tasks: Iterable[OpenTask]) -> Iterator[TaskTexts]:
    reader = TaskReader(job.settings)
    for task in tasks:
        job.check()
        if job.lease.kind == JobKind.REFINE:  # which reads thousands, and perhaps a file for each
            job.make_way()
        if is_forgotten(job, task.id):
            continue
        texts = reader.read(job.lease.project, schema, task.id, task.data, task.imported)
        if 0 < texts.size <= constants.RANKED_CHARACTERS:
            yield texts


def to_teach_with(
    job: JobContext, studio: LabelStudio, project_id: int, schema: LabelSchema, words: int
) -> list[TaskTexts]:
    """The first ones, which stay the same from round to round, so that a slow source's answers serve again."""
    tasks = (task for task, _ in zip(stream.open_tasks(studio, project_id), range(_LOOKED_AT), strict=False))
    usable = (each for each in read(job, schema, tasks) if not any(is_held_out(shown.text) for shown in each.objects))
    return take(usable, lambda each: sum(count_words(shown.text) for shown in each.objects), words)


def guess(job: JobContext, ready: Ready, schema: LabelSchema, tasks: Sequence[TaskTexts]) -> list[Document]:
    """The tasks' texts with the suggestions for them. Where slow sources have answered some, only those."""
    questions = [each for task in tasks for each in task.questions]
    answered = {question.task for source in ready.sources.slow for question in source.kept(questions)}
    tasks = [task for task in tasks if task.id in answered or not answered]
    found = weigh(ready, schema, tasks, progress=job.check)
    if not any(name != MODEL for each in found for _, name, _ in each.proposals):
        return []
    return guessed(
        (shown.text for task in tasks for shown in task.objects), [each.spans for each in found], schema.labels
    )
