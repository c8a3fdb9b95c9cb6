"""Reading the open tasks ahead of the annotators, and putting the most useful ones first."""

import logging
import time
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

from ...backend.labelstudio import stream
from ...backend.labelstudio.client import LabelStudio
from ...backend.labelstudio.messages import RANKED_SAMPLING, OpenTask
from ...backend.projects import suggested
from ...backend.projects.events import take_from_queue
from ...backend.projects.schema import LabelSchema
from ...backend.projects.suggested import Origin
from ...backend.projects.tasks import FORGOTTEN, TaskReader, TaskTexts, suggest
from ...backend.store import ProjectRow, suggested_since
from ...model import constants
from ...model.batches import batches
from ...model.devices import batch_budget
from ...model.learning.documents import count_words
from ...model.learning.ranking import Uncertainty, joined, measure_uncertainty, rank
from ...model.suggest.cached_tagger import CachedTagger
from ...model.text import Span
from ..context import JobContext

log = logging.getLogger(__name__)

_CHARACTERS_BETWEEN_CLOCK_CHECKS = 4_000


class _Candidate(NamedTuple):
    """All that one pass of the network tells of a task."""

    task: OpenTask
    texts: TaskTexts
    uncertainty: Uncertainty
    spans: list[list[Span]]  # the model's, for each text


def run(job: JobContext) -> str | None:
    """Where our order is not in use, it only caches the spans of the tasks that come next.

    Once tasks have been put first, Label Studio serves no others while any of those is open. So the queue is kept
    filled even without a model or with `ranking` off, and then in the order of the tasks' ids.
    """
    project, began = job.project(), time.time()
    if job.settings.label_studio is None or not (project.version or project.has_ranked):
        return None
    ready = job.recommenders.get(project, schema := LabelSchema.of(project))
    model, count = ready.recommender.model, constants.QUEUE_TASKS
    read, by_worth = partial(_read, job, schema, model), bool(model and schema.options.ranking)
    with job.label_studio() as (studio, remote):
        if remote.sampling != RANKED_SAMPLING or not (by_worth or project.has_ranked):
            _store(job, model, read(islice(stream.open_tasks(studio, remote.id), count)))
            return None
        title = remote.model_version or ""
        if title not in stream.our_titles(studio, remote.id):
            return "Our order of tasks is not in use, as the project shows other predictions: run `pyramid-ner connect`"
        with job.write() as (session, locked):
            locked.has_ranked = True
            served = suggested_since(session, project.key, Origin.LIVE, began - constants.TAKEN_SECONDS)

        def free(tasks: Iterable[OpenTask]) -> Iterator[OpenTask]:
            return (task for task in tasks if not (task.id in served and stream.our_row(task, title)))

        previous, sample = list(stream.open_tasks(studio, remote.id, ids=project.queue)), list[_Candidate]()
        if by_worth:
            pool = list(read(free(previous)))
            pool += (sample := list(read(free(_rotating(studio, project)))))
            top = [pool[index] for index in rank([each.uncertainty for each in pool], count)]
        else:
            top = pool = list(read(islice(free(stream.open_tasks(studio, remote.id)), count)))
        _store(job, model, top)
        found = [spans for each in top for spans in each.spans]
        made = suggest(ready, schema, [each.texts for each in top], model_spans=found)
        placed = list(zip((each.task for each in top), made, strict=True))
        stream.put_first(studio, remote.id, title, placed, job.check, [*previous, *(each.task for each in sample)])
        stream.withdraw_if_disconnected(studio, remote, [each.task.id for each in top], {title})
    with job.write() as (session, project):
        project.queue, project.sample_from = [each.task.id for each in top], sample[-1].task.id if sample else 0
        by_task = dict(zip(project.queue, made, strict=True))
        suggested.record(session, project.key, ready.number, by_task, Origin.RANKING)
        take_from_queue(project, suggested_since(session, project.key, Origin.LIVE, began))
    log.info("Project %s: put %d of %d tasks read first", project.key, len(top), len(pool))
    return None


def _store(job: JobContext, model: CachedTagger | None, candidates: Iterable[_Candidate]) -> None:
    if model is None:
        return
    for each in candidates:
        for shown, spans in zip(each.texts.objects, each.spans, strict=True):
            model.store(shown.text, spans)
            job.settings.cache.claim(job.lease.project, each.task.id, shown.text)  # a sync may have released it


def _rotating(studio: LabelStudio, project: ProjectRow) -> Iterator[OpenTask]:
    """All open tasks outside the queue, beginning where the last sample ended."""
    for after, until in ((project.sample_from, None), (0, project.sample_from)):
        for task in stream.open_tasks(studio, project.label_studio_id, after=after):
            if until is not None and task.id > until:
                break
            if task.id not in project.queue:
                yield task


def _read(
    job: JobContext, schema: LabelSchema, model: CachedTagger | None, tasks: Iterable[OpenTask]
) -> Iterator[_Candidate]:
    """Run the network over as many tasks as a sample has room and time for."""
    reader, deadline, words = TaskReader(job.settings, job.database), time.monotonic() + constants.TURN_SECONDS, 0
    read = ((task, reader.read(job.lease.project, schema, task.id, task.data, task.imported)) for task in tasks)
    budget = _CHARACTERS_BETWEEN_CLOCK_CHECKS
    if model is not None:
        budget = batch_budget(budget, model.tagger.encoders.device)
    for batch in batches(read, lambda each: 1 + each[1].size, budget):
        batch = [(task, texts) for task, texts in batch if texts.size <= constants.RANKED_CHARACTERS]
        batch = [(task, texts) for task, texts in batch if texts.warning != FORGOTTEN]
        if model is None:
            yield from (_Candidate(task, texts, Uncertainty("", {}), []) for task, texts in batch)
            continue
        outputs = model.tagger.read([each.text for _, texts in batch for each in texts.objects], job.check)
        for task, texts in batch:
            probabilities = list(islice(outputs, len(texts.objects)))
            for each in probabilities:  # again, as a sync may have released it meanwhile
                job.settings.cache.claim(job.lease.project, task.id, each.text)
            whole = joined([*map(measure_uncertainty, probabilities)])
            words += count_words(whole.text)
            yield _Candidate(task, texts, whole, [*map(model.tagger.propose, probabilities)])
        if words >= constants.SAMPLE_WORDS or time.monotonic() > deadline:
            return
