"""Answering `/predict`."""

import logging
import threading
import time
from collections.abc import Sequence
from typing import Any

from sqlalchemy.exc import DBAPIError

from ...model.batches import batches
from ...model.errors import PyramidError, first_line
from ...model.text.phrases import Line
from ...model.text.spans import Span
from ...model.text.tokens import trim
from ..labelstudio.config import TextTag
from ..labelstudio.results import to_spans
from ..projects import events as projects
from ..projects import jobs, suggested
from ..projects.recommenders import Assistants
from ..projects.schema import Guidelines
from ..projects.suggested import Source
from ..projects.texts import NO_TASK, TaskTexts, Texts, to_prediction
from ..settings import Settings, unread_name, version_name
from ..store.database import Database
from ..store.tables import ProjectRow

log = logging.getLogger(__name__)

ANSWER_WITHIN_SECONDS = 80  # Label Studio drops the whole answer after 100
_CHARACTERS_BETWEEN_CLOCK_CHECKS = 20_000
_TASKS_IN_A_TRANSACTION = 200
_RECORDING_SECONDS = 0.5  # after which the answer no longer waits for a busy database
_UNREAD = "the request was too large to reach this task in time"


class Suggester:
    def __init__(self, settings: Settings, database: Database) -> None:
        self._database = database
        self._texts = Texts(settings)
        self.assistants = Assistants(settings, database, self._texts.fetched)
        self._preparing: set[str] = set()

    def prepare(self, project: ProjectRow) -> None:
        """Start loading the version and building the memory, so that the next task need not wait for them."""

        def prepare() -> None:
            try:
                with self._database.read() as session:
                    self.assistants.keep_only({each.key for each in projects.all_projects(session)})
                self.assistants.get(project, Guidelines.of(project))
            except (PyramidError, DBAPIError) as error:
                log.error("Project %s: %s", project.key, first_line(error))
            finally:
                self._preparing.discard(project.key)

        if project.key not in self._preparing:
            self._preparing.add(project.key)
            threading.Thread(target=prepare, name="prepare", daemon=True).start()

    def predict(
        self, key: str, project: ProjectRow | None, guidelines: Guidelines, tasks: Sequence[Any]
    ) -> list[dict[str, Any]]:
        """One prediction for each task, in order, whatever the tasks hold and however many there are."""
        deadline = time.monotonic() + ANSWER_WITHIN_SECONDS
        number, assistant = self.assistants.get(project, guidelines)
        predictions: list[dict[str, Any]] = []
        read = (self._read(key, guidelines, task) for task in tasks if time.monotonic() < deadline)
        for batch in batches(
            read, lambda task: sum(len(text) for _, text in task.texts), _CHARACTERS_BETWEEN_CLOCK_CHECKS
        ):
            found = iter(assistant.suggest([text for task in batch for _, text in task.texts]))
            predictions += [to_prediction(task, found, version_name(number)) for task in batch]
        reached = len(predictions)
        # Under another version's name, so that Label Studio asks again when it serves the task.
        predictions += [to_prediction(TaskTexts([], _UNREAD), [], unread_name(number)) for _ in tasks[reached:]]

        def record() -> None:
            self._record(key, number, tasks[:reached], predictions, Source.LIVE)
            self._record(key, number, tasks[reached:], predictions[reached:], Source.UNREAD)

        if project:
            (recording := threading.Thread(target=record, name="record", daemon=True)).start()
            recording.join(_RECORDING_SECONDS)
        return predictions

    def repeat(self, key: str, guidelines: Guidelines, task: Any, drawn: list[Any], version: int) -> dict[str, Any]:
        """For interactive mode: the other occurrences of the region that was drawn last."""
        read = self._read(key, guidelines, task)
        return to_prediction(read, (_occurrences(tag, text, drawn) for tag, text in read.texts), version_name(version))

    def _read(self, key: str, guidelines: Guidelines, task: Any) -> TaskTexts:
        data = task.get("data") if isinstance(task, dict) else None
        return self._texts.read(key, guidelines.config, task["id"] if _has_id(task) else NO_TASK, data)

    def _record(self, key: str, number: int, tasks: Sequence[Any], predictions: list[Any], source: Source) -> None:
        """A database that is down or full costs the count of edits, not the suggestions."""
        pairs = zip(tasks, predictions, strict=False)
        results = [(task["id"], each["result"]) for task, each in pairs if _has_id(task)]
        try:
            for part in batches(results, lambda _: 1, _TASKS_IN_A_TRANSACTION):
                began = time.monotonic()
                with self._database.write() as session:
                    projects.lock(session, key)
                    suggested.record(session, key, number, dict(part), source)
                    if source is Source.UNREAD:
                        jobs.schedule(session, key, jobs.Kind.FILL, quiet=jobs.FILL_AFTER, at_most=jobs.FILL_AFTER)
                if len(part) == _TASKS_IN_A_TRANSACTION:  # a turn for other processes' webhooks
                    time.sleep(time.monotonic() - began)
        except DBAPIError as error:
            log.warning("Project %s: could not keep what was suggested: %s", key, first_line(error.orig or error))


def _has_id(task: Any) -> bool:
    return isinstance(task, dict) and type(task.get("id")) is int and 0 <= task["id"] < 2**63


def _occurrences(tag: TextTag, text: str, drawn: list[Any]) -> list[Span]:
    line, marked = Line(text), set(to_spans(tag, drawn)[0])
    found = []
    for span in to_spans(tag, drawn[-1:])[0]:
        if where := line.range_of(Span(*trim(text, max(span.start, 0), min(span.end, len(text))), span.label)):
            alike = (each for each in line.find(line.at(where)) if each != where)
            whole = (each for each in alike if line.is_part_of_a_word(each) <= line.is_part_of_a_word(where))
            found += [Span(*line.offsets(each), span.label) for each in whole]
    return [span for span in found if span not in marked]
