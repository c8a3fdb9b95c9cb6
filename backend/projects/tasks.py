"""From open tasks to their suggestions, for the web process and the workers alike."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import filterfalse, islice
from typing import Any, NamedTuple

from sqlalchemy.exc import DBAPIError

from ...model.cache import NO_TASK
from ...model.errors import PyramidError
from ...model.learning.documents import is_blind
from ...model.progress import Progress, silent
from ...model.suggest.recommender import Suggested
from ...model.text import Document, Span, trimmed_spans
from ..labelstudio.client import LabelStudio
from ..labelstudio.concepts import with_notes
from ..labelstudio.details import detail_results
from ..labelstudio.files import fetch_text
from ..labelstudio.messages import project_id
from ..labelstudio.object_tag import ObjectTag
from ..labelstudio.results import Suggestion
from ..labelstudio.task_data import UnreadableTaskError
from ..labelstudio.text_object import TextObject, within_max_usages
from ..labelstudio.validation import REFUSED, checks_predictions
from ..limits import TEXT_CHARACTERS
from ..settings import Settings
from ..store import Database, is_forgotten
from .asking import Ask, Question, SlowSource
from .recommenders import Ready
from .schema import LabelSchema
from .sources import PREDICTIONS
from .suggested import proposals_of

FORGOTTEN = "this task was erased with `forget`, so it is not read"
NO_ITEMS = "the task has no items in the data field of its Repeater"
_CHARACTERS_KEPT = 5_000_000
_CHECK_KNOWN_SECONDS = 300  # after which Label Studio is asked again whether it checks predictions


class TaskTexts(NamedTuple):
    id: int | None
    objects: list[TextObject]
    warning: str | None  # why a text is missing
    imported: Sequence[list[Any]] = ()  # the results of its predictions that are not ours, newest first
    is_refused: bool = False  # whether Label Studio would refuse its suggestions

    @property
    def size(self) -> int:
        return sum(len(each.text) for each in self.objects)

    @property
    def questions(self) -> list[Question]:
        return [Question(self.id, each.text) for each in self.objects]

    def predicted(self, shown: TextObject, rename: Callable[[str], str]) -> list[Span]:
        """The spans of the newest imported prediction that has any in this text."""
        readings = (shown.to_spans(result, rename)[0] for result in self.imported)
        inside = ([span for span in spans if 0 <= span.start < span.end <= len(shown.text)] for spans in readings)
        return sorted(trimmed_spans(Document(shown.text, tuple(next(filter(None, inside), ())))))

    def allowed(self, found: Iterable[Iterable[Span]], marked: Sequence[Any] = ()) -> list[list[Span]]:
        """Of each text's spans, those that may be suggested: none across blocks or turns, nor past a `maxUsages`."""
        inside = [filterfalse(shown.crosses_a_border, spans) for shown, spans in zip(self.objects, found, strict=True)]
        return within_max_usages(self.objects, inside, marked)

    def suggestion(self, found: Iterable[Suggested], blind_share: float = 0) -> Suggestion:
        """Takes one item from `found` for each of the task's texts."""
        own = list(islice(found, len(self.objects)))
        allowed = self.allowed([each.shown.spans for each in own])
        regions, proposals = list[dict[str, Any]](), list[Any]()
        for shown, spans, each in zip(self.objects, allowed, own, strict=True):
            drawn = with_notes(shown, shown.to_results(spans), each.concepts, each.shown.links)
            details = each.shown.details
            regions += [*drawn, *detail_results(shown, drawn, details)] if details else drawn
            proposals += proposals_of(shown, each)
        withheld = self.is_refused or any(is_blind(each.text, blind_share) for each in self.objects[:1])
        return Suggestion(regions, REFUSED if self.is_refused else self.warning, withheld, proposals)


def open_text(tag: ObjectTag, data: Any, fetch: Callable[[str], str]) -> TextObject:
    """`fetch` gives the content of a file that the task points to."""
    if (content := tag.read(data)) is None:
        raise UnreadableTaskError(f"the task has no text in its data field {tag.field!r}")
    if len((shown := tag.open(fetch(content) if tag.is_url else content)).text) > TEXT_CHARACTERS:
        raise UnreadableTaskError(f"the text has more than {TEXT_CHARACTERS:,} characters: split the task")
    return shown


class TaskReader:
    """Reads tasks' texts. Fetched files are kept for a while, as the memory wants them when they come back labelled."""

    def __init__(self, settings: Settings, database: Database) -> None:
        self._settings, self._database = settings, database
        self._files: OrderedDict[str, str] = OrderedDict()
        self._lock = threading.Lock()
        self._checks, self._ask_again_at = False, 0.0

    def fetched(self, url: str) -> str | None:
        return self._files.get(url)

    def read(
        self, project: str, schema: LabelSchema, task: int | None, data: Any, imported: Sequence[list[Any]] = ()
    ) -> TaskTexts:
        with suppress(DBAPIError), self._database.read() as session:  # suggestions go on while the database is down
            if is_forgotten(session, project, task):
                return TaskTexts(task, [], FORGOTTEN)
        try:
            tags = schema.tags_in(data)
        except PyramidError as error:
            return TaskTexts(task, [], str(error), imported)
        objects, warning = [], None if tags else NO_ITEMS
        for tag in tags:
            try:
                shown = open_text(tag, data, partial(self._fetch, project))
                self._settings.cache.claim(project, task or NO_TASK, shown.text)
                objects.append(shown)
            except PyramidError as error:
                warning = str(error)
        return TaskTexts(task, objects, warning, imported, schema.may_fail_the_check and self._is_checked(task))

    def _is_checked(self, task: int | None) -> bool:
        if task is not None and self._settings.label_studio and time.monotonic() >= self._ask_again_at:
            with LabelStudio(*self._settings.label_studio) as studio:
                self._checks = checks_predictions(studio, task)
            self._ask_again_at = time.monotonic() + _CHECK_KNOWN_SECONDS
        return self._checks

    def _fetch(self, project: str, url: str) -> str:
        if self._settings.label_studio is None:
            raise PyramidError("to read a task's file, the backend needs LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY")
        with LabelStudio(*self._settings.label_studio) as studio:
            text = fetch_text(studio, project_id(project), url)
        with self._lock:
            self._files[url] = text
            while sum(map(len, self._files.values())) > _CHARACTERS_KEPT:
                self._files.popitem(last=False)
        return text


def annotate(
    ready: Ready,
    schema: LabelSchema,
    tasks: Sequence[TaskTexts],
    ask: Ask = SlowSource.kept,
    model_spans: Sequence[list[Span]] = (),
    progress: Progress = silent,
) -> list[Suggested]:
    """For each text of the tasks. By default a slow source is not asked, and only its kept answers count."""
    questions = [each for task in tasks for each in task.questions]
    slow = {source.spec.name: ask(source, questions) for source in ready.sources.slow}
    answers = [{name: found[each] for name, found in slow.items() if each in found} for each in questions]
    shown = ((task, each) for task in tasks for each in task.objects)
    for found, (task, each) in zip(answers, shown, strict=True) if ready.sources.uses_predictions else ():
        if task.imported and (spans := task.predicted(each, schema.options.rename)):
            found[PREDICTIONS.name] = spans
    return ready.recommender.annotate([text for _, text in questions], model_spans, progress, answers)


def suggest(
    ready: Ready,
    schema: LabelSchema,
    tasks: Sequence[TaskTexts],
    ask: Ask = SlowSource.kept,
    model_spans: Sequence[list[Span]] = (),
    progress: Progress = silent,
) -> list[Suggestion]:
    found = iter(annotate(ready, schema, tasks, ask, model_spans, progress))
    return [task.suggestion(found, schema.options.blind_share) for task in tasks]
