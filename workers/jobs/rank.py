"""Reading the unlabelled tasks ahead of the annotators, and putting the most useful ones first."""

import logging
import time
from collections.abc import Iterator
from typing import NamedTuple

from ...backend.labelstudio import stream
from ...backend.labelstudio.client import LabelStudio
from ...backend.labelstudio.messages import RANKED_SAMPLING, OpenTask
from ...backend.projects import suggested
from ...backend.projects.recommenders import Ready
from ...backend.projects.schema import Guidelines
from ...backend.projects.texts import TaskTexts, Texts, to_prediction
from ...backend.store.tables import ProjectRow
from ...model.batches import batches
from ...model.learning.documents import count_words
from ...model.learning.ranking import SAMPLE_WORDS, Doubts, find_doubts, rank
from ...model.text.spans import Span
from ..context import Job

log = logging.getLogger(__name__)

READING_SECONDS = 15  # what is left of the sample waits for the next round, which finds the rest cached
QUEUE = 50
_LONGEST_QUEUE = 500
_CHARACTERS_BETWEEN_CLOCK_CHECKS = 4_000
_LONGEST_TEXT = 200_000  # characters; one longer would hold up training for minutes


class _Candidate(NamedTuple):
    task: OpenTask
    texts: TaskTexts
    doubts: Doubts


def rank_tasks(job: Job) -> str | None:
    """Where our order is not in use, it only fills the cache for the tasks that come next."""
    project = job.project()
    if job.settings.label_studio is None or not project.version:
        return None
    guidelines = Guidelines.of(project)
    ready = job.assistants.get(project, guidelines)
    with job.label_studio() as (studio, remote):
        if not (guidelines.options.ranking and remote.sampling == RANKED_SAMPLING):
            tasks = (task for task, _ in zip(stream.open_tasks(studio, remote.id), range(QUEUE), strict=False))
            _suggest_ahead(ready, list(_read(job, project, guidelines, ready, tasks)))
            return None
        title = stream.our_title(studio, remote)
        if title is None:
            return "Our order of tasks is not in use, as the project shows other predictions: run `pyramid-ner connect`"
        pool = list(_read(job, project, guidelines, ready, stream.open_tasks(studio, remote.id, ids=project.queue)))
        sample = list(_read(job, project, guidelines, ready, _rotating(studio, project)))
        pool += sample
        count = min(max(QUEUE, 2 * guidelines.options.retrain_every), _LONGEST_QUEUE)
        top = [pool[index] for index in rank([each.doubts for each in pool], count)]
        found = iter(_suggest_ahead(ready, top))
        rows = [(each.task, to_prediction(each.texts, found, title)["result"]) for each in top]
        stream.put_first(studio, remote.id, title, rows, job.check)
    with job.write() as (session, project):
        project.queue, project.sample_from = [each.task.id for each in top], sample[-1].task.id if sample else 0
        results = {task.id: result for task, result in rows}
        suggested.record(session, project.key, ready.number, results, suggested.Source.RANKING)
    log.info("Project %s: put %d of %d tasks read first", project.key, len(top), len(pool))
    return None


def _suggest_ahead(ready: Ready, tasks: list[_Candidate]) -> list[list[Span]]:
    return ready.assistant.suggest([text for each in tasks for _, text in each.texts.texts], ahead=True)


def _rotating(studio: LabelStudio, project: ProjectRow) -> Iterator[OpenTask]:
    """Once round the pool, from where the last sample ended, but for the queue."""
    for after, until in ((project.sample_from, None), (0, project.sample_from)):
        for task in stream.open_tasks(studio, project.label_studio_id, after=after):
            if until is not None and task.id > until:
                break
            if task.id not in project.queue:
                yield task


def _read(
    job: Job, project: ProjectRow, guidelines: Guidelines, ready: Ready, tasks: Iterator[OpenTask]
) -> Iterator[_Candidate]:
    """As many tasks as a sample has room and time for."""
    tagger, texts = ready.assistant.tagger, Texts(job.settings)
    deadline, words = time.monotonic() + READING_SECONDS, 0
    read = ((task, texts.read(project.key, guidelines.config, task.id, task.data)) for task in tasks)
    for batch in batches(read, lambda each: 1 + _size(each[1]), _CHARACTERS_BETWEEN_CLOCK_CHECKS) if tagger else ():
        assert tagger
        batch = [(task, found) for task, found in batch if _size(found) <= _LONGEST_TEXT]
        readings = tagger.read([text for _, found in batch for _, text in found.texts], job.check)
        for task, found in batch:
            parts = [find_doubts(next(readings)) for _ in found.texts]
            doubts = Doubts(" ".join(part.text for part in parts), {w: d for p in parts for w, d in p.words.items()})
            words += count_words(doubts.text)
            yield _Candidate(task, found, doubts)
        if words >= SAMPLE_WORDS or time.monotonic() > deadline:
            return


def _size(task: TaskTexts) -> int:
    return sum(len(text) for _, text in task.texts)
