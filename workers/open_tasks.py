"""The open tasks that a project's sources label for its model to learn from."""

from collections.abc import Iterable, Iterator

from ..backend.labelstudio import stream
from ..backend.labelstudio.client import LabelStudio
from ..backend.labelstudio.messages import OpenTask
from ..backend.projects.schema import LabelSchema
from ..backend.projects.tasks import TaskReader, TaskTexts
from ..model import constants
from ..model.batches import take
from ..model.learning.documents import count_words, is_held_out
from .context import JobContext

_LOOKED_AT = 2000  # tasks, in case few of them are of any use


def read(job: JobContext, schema: LabelSchema, tasks: Iterable[OpenTask]) -> Iterator[TaskTexts]:
    reader = TaskReader(job.settings)
    for task in tasks:
        job.check()
        texts = reader.read(job.lease.project, schema.config, task.id, task.data, task.results)
        if 0 < texts.size <= constants.RANKED_CHARACTERS:
            yield texts


def to_teach_with(job: JobContext, studio: LabelStudio, project_id: int, schema: LabelSchema, words: int) -> list[TaskTexts]:
    """The first ones, which stay the same from round to round, so that a slow source's answers serve again."""
    tasks = (task for task, _ in zip(stream.open_tasks(studio, project_id), range(_LOOKED_AT), strict=False))
    usable = (each for each in read(job, schema, tasks) if not any(is_held_out(shown.text) for shown in each.objects))
    return take(usable, lambda each: sum(count_words(shown.text) for shown in each.objects), words)
