"""Answering `/predict`."""

import logging
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from sqlalchemy.exc import DBAPIError

from ...model import constants
from ...model.batches import batches
from ...model.errors import PyramidError, first_line
from ...model.text import Span
from ..labelstudio.messages import Predict
from ..labelstudio.results import Suggestion
from ..projects import suggested, task_labels
from ..projects.asking import Question, SlowSource
from ..projects.events import ErasedError, changing, take_from_queue
from ..projects.recommenders import Ready, Recommenders
from ..projects.schema import LabelSchema
from ..projects.suggested import Origin
from ..projects.tasks import TaskReader, suggest
from ..settings import Settings, unreached_name
from ..store import Database, ProjectRow, queries

log = logging.getLogger(__name__)

_CHARACTERS_IN_A_BATCH = 20_000
_TASKS_IN_A_TRANSACTION = 200
_RECORDING_SECONDS = 0.5  # after which the answer no longer waits for a busy database
_UNREACHED = "the request was too large to finish this task in time"


class _OutOfTimeError(Exception):
    pass


class Suggester:
    def __init__(self, settings: Settings, database: Database) -> None:
        self._settings, self._database = settings, database
        self.reader = TaskReader(settings, database)
        self.recommenders = Recommenders(settings, database, self.reader.fetched)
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
        made, patience = list[Suggestion](), dict[SlowSource, float]()

        def check_clock(*_: object) -> None:
            if time.monotonic() > deadline:
                raise _OutOfTimeError

        def ask(source: SlowSource, questions: Sequence[Question]) -> dict[Question, list[Span]]:
            # From its first question, or a model that took long to load would keep an LLM from being asked at all.
            until = patience.setdefault(source, time.monotonic() + constants.SOURCE_WAIT_SECONDS)
            return source.answers(questions, until, check_clock)

        def suggest_the_rest() -> Ready:
            ready = self.recommenders.get(project, schema)
            rest = (task for task in asked[len(made) :] if time.monotonic() < deadline)
            tasks = (self.reader.read(key, schema, *task) for task in rest)
            with suppress(_OutOfTimeError):
                for part in batches(tasks, lambda task: task.size, _CHARACTERS_IN_A_BATCH):
                    made.extend(suggest(ready, schema, part, ask, progress=check_clock))
            ready.sources.report_stopped(self._database, key)
            return ready

        number, name, *_ = self.recommenders.with_cpu_fallback(suggest_the_rest)
        unreached = [Suggestion([], _UNREACHED)] * (len(asked) - len(made))

        def record() -> None:
            self._record(key, number, asked[: len(made)], made, Origin.BULK if asked[1:] else Origin.LIVE)
            self._record(key, number, asked[len(made) :], unreached, Origin.UNREACHED)

        if project:
            (recording := threading.Thread(target=record, name="record", daemon=True)).start()
            recording.join(_RECORDING_SECONDS)
        # The unreached ones get another version's name, so that Label Studio asks again when it serves those tasks.
        named = (made, name), (unreached, unreached_name(number))
        return [each.as_prediction(its_name) for suggestions, its_name in named for each in suggestions]

    def _record(self, key: str, number: int, asked: list[Any], made: list[Suggestion], origin: Origin) -> None:
        """A database that is down or full costs the count of edits, not the suggestions."""
        by_task = [(task, suggestion) for (task, *_), suggestion in zip(asked, made, strict=True) if task is not None]
        data = {task: data for task, data, _ in asked}
        try:
            for part in batches(by_task, lambda _: 1, _TASKS_IN_A_TRANSACTION):
                began = time.monotonic()
                with changing(self._database, key) as (session, project):
                    kept = suggested.record(session, key, number, dict(part), origin)
                    task_labels.note(project, (data[task] for task in kept))
                    project.note("unreached" if origin is Origin.UNREACHED else "served")
                    if origin is Origin.LIVE:
                        take_from_queue(project, dict(part))
                if len(part) == _TASKS_IN_A_TRANSACTION:  # a turn for other processes' webhooks
                    time.sleep(time.monotonic() - began)
        except (DBAPIError, ErasedError) as error:
            log.warning("Project %s: could not keep what was suggested: %s", key, first_line(error))
