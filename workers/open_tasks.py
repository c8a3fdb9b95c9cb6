"""The open tasks that a project's model learns from, as its sources or other models label them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from sqlalchemy.orm import Session

from ..backend.labelstudio import stream
from ..backend.labelstudio.client import LabelStudio, LabelStudioError
from ..backend.labelstudio.messages import OpenTask
from ..backend.projects.recommenders import Ready
from ..backend.projects.sampling import sample
from ..backend.projects.schema import LabelSchema
from ..backend.projects.tasks import TaskReader, TaskTexts, annotate
from ..backend.store import ProjectRow, VersionRow
from ..model import constants
from ..model.batches import take
from ..model.learning.documents import TrainingDocument, count_words, is_held_out
from ..model.learning.teaching import guessed
from ..model.learning.training_set import Origin, TrainingText
from ..model.learning.version import Lineage
from ..model.suggest.record import credited
from .context import JobContext

_LOOKED_AT = 2000  # tasks, in case few of them are of any use


def has_imported_model(session: Session, project: ProjectRow) -> bool:
    """Such a model knows more than the sources' guesses could teach it, and could never unlearn them."""
    row = session.get(VersionRow, (project.key, project.version))
    return row is not None and bool(Lineage(**row.lineage).base)


def read(job: JobContext, schema: LabelSchema, tasks: Iterable[OpenTask]) -> Iterator[TaskTexts]:
    reader = TaskReader(job.settings, job.database)
    for task in tasks:
        job.check()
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


def guess(job: JobContext, ready: Ready, schema: LabelSchema, tasks: Sequence[TaskTexts]) -> list[TrainingText]:
    """The tasks' texts as the sources and the memory label them. Where slow sources have answered some, only those."""
    questions = [each for task in tasks for each in task.questions]
    answered = {question.task for source in ready.sources.slow for question in source.kept(questions)}
    tasks = [task for task in tasks if task.id in answered or not answered]
    without_model = ready._replace(recommender=replace(ready.recommender, model=None))
    found = annotate(without_model, schema, tasks, progress=job.check)
    if not any(credited(candidate) for each in found for candidate in each.candidates):
        return []
    return guessed({key: each.shown for key, each in zip(_by_key(tasks), found, strict=True)}, schema.labels)


def taught(job: JobContext, project: ProjectRow, schema: LabelSchema, words: int) -> list[TrainingText]:
    """So many words of open tasks, if the `ask` job has seen that the sources find enough in them."""
    with job.database.read() as session:
        if not (words and project.has_teachers and job.settings.label_studio) or has_imported_model(session, project):
            return []
    with job.label_studio() as (studio, remote):
        tasks = to_teach_with(job, studio, remote.id, schema, words)
    return guess(job, job.recommenders.get(project, schema), schema, tasks)


def unlabelled(job: JobContext, schema: LabelSchema) -> list[TrainingText]:
    """Those that a refining learns from."""
    if not (schema.options.self_training and job.settings.label_studio):
        return []
    with job.label_studio() as (studio, remote):
        tasks = to_teach_with(job, studio, remote.id, schema, constants.UNLABELLED_WORDS[1])
    return [TrainingText(TrainingDocument(text, key=key), Origin.BY_MODEL) for key, text in _by_key(tasks).items()]


def for_quality(job: JobContext, schema: LabelSchema) -> list[TrainingDocument]:
    """A sample of their texts, or none if Label Studio cannot be asked. The sync reports why."""
    if job.settings.label_studio:
        with suppress(LabelStudioError), job.label_studio() as (studio, remote):
            tasks = sample(studio, TaskReader(job.settings, job.database), remote.key, schema, constants.OPEN_WORDS)
            return [TrainingDocument(text, key=key) for key, text in _by_key(tasks).items()]
    return []


def _by_key(tasks: Iterable[TaskTexts]) -> dict[str, str]:
    return {f"{task.id}/{shown.tag.name}": shown.text for task in tasks for shown in task.objects}
