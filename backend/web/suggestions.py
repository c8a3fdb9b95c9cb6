"""Answering `/predict`."""

import logging
import threading
import time
from typing import Any

from sqlalchemy.exc import DBAPIError

from ...model import constants
from ...model.batches import batches
from ...model.errors import PyramidError, first_line
from ...model.text import Span, TokenizedText, trim
from ..labelstudio.messages import Predict
from ..labelstudio.results import Suggestion
from ..labelstudio.text_object import TextObject
from ..projects import jobs, suggested
from ..projects.events import lock_project
from ..projects.job_kinds import JobKind
from ..projects.recommenders import Recommenders
from ..projects.schema import LabelSchema
from ..projects.suggested import Origin
from ..projects.tasks import TaskReader, suggest
from ..settings import Settings, unread_name, version_name
from ..store import Database, ProjectRow, queries

log = logging.getLogger(__name__)

_CHARACTERS_BETWEEN_CLOCK_CHECKS = 20_000
_TASKS_IN_A_TRANSACTION = 200
_RECORDING_SECONDS = 0.5  # after which the answer no longer waits for a busy database
_UNREAD = "the request was too large to reach this task in time"


class Suggester:
    def __init__(self, settings: Settings, database: Database) -> None:
        self._database = database
        self._reader = TaskReader(settings)
        self.recommenders = Recommenders(settings, database, self._reader.fetched)
        self._preparing: set[str] = set()

    def prepare(self, project: ProjectRow) -> None:
        """Start loading the version and building the memory, so that the next task need not wait for them."""

        def prepare() -> None:
            try:
                with self._database.read() as session:
                    self.recommenders.keep_only({each.key for each in queries.all_projects(session)})
                self.recommenders.get(project, LabelSchema.of(project))
            except (PyramidError, DBAPIError) as error:
                log.error("Project %s: %s", project.key, first_line(error))
            finally:
                self._preparing.discard(project.key)

        if project.key not in self._preparing:
            self._preparing.add(project.key)
            threading.Thread(target=prepare, name="prepare", daemon=True).start()

    def predict(self, message: Predict, project: ProjectRow | None, schema: LabelSchema) -> list[dict[str, Any]]:
        """One prediction for each task, in order, whatever the tasks hold and however many there are."""
        deadline, key, asked = time.monotonic() + constants.ANSWER_SECONDS, message.project, message.asked
        number, recommender = self.recommenders.get(project, schema)
        tasks = (self._reader.read(key, schema.config, *task) for task in asked if time.monotonic() < deadline)
        parts = batches(tasks, lambda task: task.size, _CHARACTERS_BETWEEN_CLOCK_CHECKS)
        made = [suggestion for part in parts for suggestion in suggest(recommender, part)]
        unread = [Suggestion([], _UNREAD)] * (len(asked) - len(made))

        def record() -> None:
            self._record(key, number, asked[: len(made)], made, Origin.LIVE)
            self._record(key, number, asked[len(made) :], unread, Origin.UNREAD)

        if project:
            (recording := threading.Thread(target=record, name="record", daemon=True)).start()
            recording.join(_RECORDING_SECONDS)
        # The unread ones get another version's name, so that Label Studio asks again when it serves those tasks.
        named = (made, version_name(number)), (unread, unread_name(number))
        return [each.as_prediction(name) for suggestions, name in named for each in suggestions]

    def repeat(self, message: Predict, schema: LabelSchema) -> Suggestion:
        """For interactive mode: the other occurrences of the region that was drawn last."""
        task = self._reader.read(message.project, schema.config, *message.asked[0])
        return task.suggestion(_occurrences(each, message.drawn) for each in task.objects)

    def _record(self, key: str, number: int, asked: list[Any], made: list[Suggestion], origin: Origin) -> None:
        """A database that is down or full costs the count of edits, not the suggestions."""
        by_task = [(task, suggestion) for (task, _), suggestion in zip(asked, made, strict=True) if task is not None]
        try:
            for part in batches(by_task, lambda _: 1, _TASKS_IN_A_TRANSACTION):
                began = time.monotonic()
                with self._database.write() as session:
                    lock_project(session, key)
                    suggested.record(session, key, number, dict(part), origin)
                    if origin is Origin.UNREAD:
                        jobs.make_due(session, key, JobKind.FILL, constants.FILL_AFTER_SECONDS)
                if len(part) == _TASKS_IN_A_TRANSACTION:  # a turn for other processes' webhooks
                    time.sleep(time.monotonic() - began)
        except DBAPIError as error:
            log.warning("Project %s: could not keep what was suggested: %s", key, first_line(error))


def _occurrences(shown: TextObject, drawn: list[Any]) -> list[Span]:
    text, marked = TokenizedText(shown.text), set(shown.to_spans(drawn)[0])
    found = []
    for span in shown.to_spans(drawn[-1:])[0]:
        edges = trim(shown.text, max(span.start, 0), min(span.end, len(shown.text)))
        if where := text.range_of(Span(*edges, span.label)):
            alike = (each for each in text.find(text.at(where)) if each != where)
            whole = (each for each in alike if text.is_part_of_a_word(each) <= text.is_part_of_a_word(where))
            found += [Span(*text.offsets(each), span.label) for each in whole]
    return [span for span in found if span not in marked]
