"""A sample that stands for all of a project's open tasks."""

import math
from collections.abc import Iterable, Iterator
from itertools import islice
from statistics import fmean

from ...model import constants
from ...model.batches import take
from ...model.learning.documents import count_words, text_hash
from ..labelstudio import stream
from ..labelstudio.client import LabelStudio
from ..labelstudio.messages import OpenTask, project_id
from .schema import LabelSchema
from .tasks import TaskReader, TaskTexts

_PLACES = 20  # in the list of open tasks, as tasks that were imported together are alike
_FEWEST_WORDS = 10  # that a task is taken to have, which bounds the size of a page


def sample(studio: LabelStudio, reader: TaskReader, key: str, schema: LabelSchema, words: int) -> list[TaskTexts]:
    """Tasks with about so many words in all."""

    def read(tasks: Iterable[OpenTask]) -> Iterator[TaskTexts]:
        texts = (reader.read(key, schema, task.id, task.data, task.imported) for task in tasks)
        return (each for each in texts if 0 < each.size <= constants.RANKED_CHARACTERS)

    first = read(islice(stream.open_tasks(studio, project_id(key)), _PLACES))
    size = math.ceil(words / _PLACES / max(fmean([*map(_words, first)] or [0]), _FEWEST_WORDS))
    tasks = {task.id: task for task in read(stream.spread_out(studio, project_id(key), _PLACES, size))}
    return take(sorted(tasks.values(), key=lambda task: text_hash(task.objects[0].text)), _words, words)


def _words(task: TaskTexts) -> int:
    return sum(count_words(each.text) for each in task.objects)
