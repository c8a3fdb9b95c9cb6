"""A row for each text of each task in Label Studio: with people's labels if it has any, or else the suggestions.

An outside model that is a source reads every open text, which can make an export much slower.
"""

import math
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from ...model.batches import batches
from ...model.errors import PyramidError
from ...model.progress import Progress, silent
from ...model.suggest.catalogue import Kind
from ...model.text import Document, Span
from ..labelstudio import stream
from ..labelstudio.client import LabelStudio
from ..labelstudio.config import on_offer
from ..labelstudio.details import detail_results, read_details
from ..labelstudio.files import UnreadableFileError, fetch_text
from ..labelstudio.messages import WholeTask
from ..labelstudio.object_tag import ObjectTag
from ..labelstudio.task_data import UnreadableTaskError
from ..labelstudio.text_object import TextObject
from ..projects import annotations
from ..projects.asking import Question, SlowSource
from ..projects.events import lock_project
from ..projects.recommenders import Ready, Recommenders
from ..projects.schema import LabelSchema
from ..projects.tasks import NO_ITEMS, TaskTexts, annotate, open_text
from ..settings import Settings, version_name
from ..store import (
    Database,
    LabelledTask,
    ProjectRow,
    TaskRow,
    by_id,
    count_trainable,
    labelled_tasks,
)
from .rows import Omissions, People, Row

_CHARACTERS_IN_A_BATCH = 20_000
_TASKS_AT_ONCE = 500  # open ones. Annotated ones count for more, as webhooks wait while they are read


class _Task(NamedTuple):
    """A task whose open texts have yet to be labelled."""

    texts: TaskTexts  # the open ones
    rows: list[Row]  # of all its texts. An open one has no spans yet, and is `by_model`


def all_rows(
    settings: Settings, database: Database, key: str, omissions: Omissions, progress: Progress = silent
) -> Iterator[Row]:
    """In the order of the tasks' ids. It stores nothing: no annotation, no suggestion, and no text in the cache."""
    if settings.label_studio is None:
        cure = "set LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY"
        raise PyramidError(f"the open tasks are in Label Studio, and not stored here: {cure}")
    with database.read() as session:
        project = session.get_one(ProjectRow, key)
        people, is_annotated = People(session, project, omissions), bool(count_trainable(session, key))
    labeller = _Labeller(Recommenders(settings, database), project, is_annotated, omissions)
    with LabelStudio(*settings.label_studio) as studio:
        reader = _Reader(studio, project, people, omissions)
        done, total, started = 0, stream.count_tasks(studio, studio.same_project(key).id), time.time()
        progress("exporting", done, total)
        for page in studio.pages(WholeTask, project.label_studio_id, []):
            tasks = (reader.read(task, work) for task, work in _with_their_work(database, key, page, started))
            for batch in batches(tasks, lambda task: task.texts.size, _CHARACTERS_IN_A_BATCH):
                yield from labeller.rows(batch)
                progress("exporting", done := done + len(batch), max(done, total))
    progress("exporting", done, done)
    labeller.remark_on_sources()
    with database.read() as session:
        if not (now := session.get(ProjectRow, key)) or now.count("forget") != project.count("forget"):
            raise PyramidError("`forget` has erased something during the export, so nothing is written: export again")


def _with_their_work(
    database: Database, key: str, page: Sequence[WholeTask], started: float
) -> Iterator[tuple[WholeTask, LabelledTask | None]]:
    """But for forgotten tasks."""
    for tasks in batches(page, lambda task: 1 + 10 * len(task.annotations), _TASKS_AT_ONCE):
        with database.read() as session:
            rows = by_id(session, TaskRow, key, [task.id for task in tasks])
        annotated = [task for task in tasks if task.annotations]
        work = _as_if_synced(database, key, annotated, started) if annotated else {}
        yield from ((task, work.get(task.id)) for task in tasks if not (task.id in rows and rows[task.id].forgotten))


def _as_if_synced(database: Database, key: str, tasks: list[WholeTask], started: float) -> dict[int, LabelledTask]:
    """The store may not have all annotations yet. They are stored, read and taken back, as syncing is a job's."""
    with database.write() as session:
        project = lock_project(session, key)
        offer = annotations.store_offer(session, project, project.synced_labels or on_offer(project.label_config))
        annotations.mirror(session, project, tasks, lambda _: offer, started)
        session.flush()
        work = {task.id: task for task in labelled_tasks(session, key, [task.id for task in tasks])}
        session.expunge_all()
        session.rollback()
    return work


class _Reader:
    def __init__(self, studio: LabelStudio, project: ProjectRow, people: People, omissions: Omissions) -> None:
        self._studio, self._project, self._people, self._omissions = studio, project, people, omissions
        self._schema = LabelSchema.of(project)

    def read(self, task: WholeTask, work: LabelledTask | None) -> _Task:
        file = cache(self._fetch)  # so that people's work is read on the same text, or fails for the same reason
        annotated = work and self._people.rows(work, lambda url: text if isinstance(text := file(url), str) else None)
        by_people, objects, rows = {row.tag.name: row for row in annotated or ()}, [], []

        def fetch(url: str) -> str:
            if isinstance(text := file(url), str):
                return text
            raise text

        for tag in self._tags(task):
            if tag.name in by_people:
                rows.append(by_people[tag.name])
                continue
            try:
                objects.append(shown := open_text(tag, task.data, fetch))
            except (UnreadableFileError, UnreadableTaskError) as error:
                self._omissions.leave_out(task.id, str(error))
            else:
                rows.append(Row(task.id, task.data, tag, Document(shown.text, by_model=True)))
        return _Task(TaskTexts(task.id, objects, None, task.imported), rows)

    def _tags(self, task: WholeTask) -> list[ObjectTag]:
        try:
            tags, fault = self._schema.tags_in(task.data), NO_ITEMS
        except UnreadableTaskError as error:
            tags, fault = [], str(error)
        if not tags:
            self._omissions.leave_out(task.id, fault)
        return tags

    def _fetch(self, url: str) -> str | UnreadableFileError:
        """Any other failure is Label Studio's, and ends the export."""
        try:
            return fetch_text(self._studio, self._project.label_studio_id, url)
        except UnreadableFileError as error:
            return error


class _Labeller:
    """Gives open texts what an annotator would be shown. One version does so, even if another comes meanwhile."""

    def __init__(
        self, recommenders: Recommenders, project: ProjectRow, is_annotated: bool, omissions: Omissions
    ) -> None:
        self._recommenders, self._project, self._omissions = recommenders, project, omissions
        self._is_annotated = is_annotated
        self._schema, self._unanswered = LabelSchema.of(project), Counter[str]()
        self._hidden = frozenset(name for name, at in self._schema.preferences.thresholds.items() if at == math.inf)

    def rows(self, tasks: Sequence[_Task]) -> Iterator[Row]:
        open_ = [task.texts for task in tasks if task.texts.objects]
        found = iter(annotate(self._ready, self._schema, open_, self._ask) if open_ else ())
        for texts, rows in tasks:
            own = [next(found).shown for _ in texts.objects]
            labelled = map(self._as_shown, texts.objects, texts.allowed([each.spans for each in own]), own)
            yield from (row._replace(document=next(labelled)) if row.document.by_model else row for row in rows)

    def remark_on_sources(self) -> None:
        for name, count in self._unanswered.items():
            texts = f"{count:,} text{'s' * (count != 1)}"
            self._omissions.remarks += [f"{texts} labelled without the source {name}"] if count else []

    @cached_property
    def _ready(self) -> Ready:
        ready, current = self._recommenders.get(self._project, self._schema), self._project.version
        if not (ready.number or ready.sources.fast or ready.sources.slow or self._is_annotated):
            raise PyramidError("nothing can label the open tasks yet: annotate some, or give the project a source")
        if not ready.number:
            cause = "no model can be loaded" if current else "there is no model yet"
            self._omissions.remarks.append(f"{cause}, so only known phrases and other sources label the open tasks")
        elif ready.number < current:
            cause = f"{version_name(current)} cannot be loaded"
            self._omissions.remarks.append(f"{cause}, so {version_name(ready.number)} labels the open tasks")
        return ready._replace(recommender=ready.recommender.without_cache())

    def _ask(self, source: SlowSource, questions: Sequence[Question]) -> dict[Question, list[Span]]:
        """An LLM's budget is for the tasks that people see, so only its earlier answers count."""
        found = source.kept(questions)
        if source.spec.kind is not Kind.LLM:
            found |= source.ask([each for each in questions if each not in found], keep=False)
        cause = "an export asks no LLM" if source.spec.kind is Kind.LLM else "it failed, and `status` says why"
        self._unanswered[f"{source.spec.name}: {cause}"] += sum(each not in found for each in questions)
        return found

    def _as_shown(self, shown: TextObject, spans: Iterable[Span], found: Document) -> Document:
        """With the details that the editor would show. Labels that could not be suggested are `unknown`."""
        results = shown.to_results(spans := sorted(spans))
        results += detail_results(shown, results, found.details) if found.details else []
        details, _ = read_details(shown, results, shown.to_marked(results)[0])
        not_offered = self._schema.labels.keys() - shown.tag.by_name.keys() if shown.tag.is_dynamic else ()
        document = Document(shown.text, tuple(spans), self._hidden.union(not_offered), by_model=True)
        return document.with_details(filter(set(details).__contains__, found.details))
