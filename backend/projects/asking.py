"""Asking a project's slow sources, and keeping their answers so that no text is asked about twice.

The slow sources are outside models and LLMs. Workers ask about the next tasks ahead. The web process asks about any
other, so it holds its own copy of an outside model.
"""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from sqlalchemy.exc import DBAPIError

from ...model import constants
from ...model.cache import NO_TASK, digest
from ...model.errors import PyramidError
from ...model.progress import Progress, silent
from ...model.suggest.catalogue import Kind, Opened, Spec, open_source
from ...model.suggest.llm import passages
from ...model.suggest.source import Brief, SpentError, TextError
from ...model.text import Span
from ..store import AnswerRow, Database, ProjectRow, SourceRow, TaskRow, is_forgotten
from ..store.sources import kept_answers

log = logging.getLogger(__name__)

_CALLS_AT_ONCE = 4
_TRIES = 3  # for one text, which a server may refuse for good and which would then hold up all others
_GIVEN_UP_SECONDS = 3600  # and then the text gets its tries again, as the server may have been at fault after all
_MOST_WAITING = 16  # calls of one source; beyond them a request asks nothing, so a bulk one cannot use up the budget


class _TooSlowError(Exception):
    pass


class Question(NamedTuple):
    task: int | None
    text: str


class SlowSource:
    """One source of one project. It is opened when first needed, and rests after a failure. Threads may share it."""

    def __init__(self, database: Database, row: SourceRow, brief: Brief) -> None:
        self.spec, self._database, self._key, self._added_at = Spec(**row.spec), database, row.project, row.added_at
        self._brief, self._is_spent = replace(brief, spend=self._spend), False
        self._opened: Opened | None = None
        self._opening, self._resting_until = threading.Lock(), 0.0
        self._waiting: dict[Question, Future[list[Span] | None]] = {}
        self._calling = threading.Semaphore(_CALLS_AT_ONCE)
        self._failures: dict[int, tuple[int, float]] = {}  # by the hash of a question: how many, and when they lapse
        self._is_well = False  # whether it answered the last question
        self._late: set[Question] = set()

    def kept(self, questions: Sequence[Question]) -> dict[Question, list[Span]]:
        with self._database.read() as session:
            stored = kept_answers(session, self._key, self.spec.name, {task or NO_TASK for task, _ in questions})
        found = ((each, stored.get((each.task or NO_TASK, self._digest(each)))) for each in questions)
        return {each: [Span(*span) for span in spans] for each, spans in found if spans is not None}

    def missing(self, questions: Sequence[Question]) -> list[Question]:
        """Those that have no answer yet, and may still get one."""
        kept = self.kept(questions)
        return [each for each in questions if each not in kept and self._may_ask(each)]

    def answers(
        self, questions: Sequence[Question], until: float, progress: Progress = silent
    ) -> dict[Question, list[Span]]:
        """Those that can be had. An LLM is waited for only `until` that time of the monotonic clock.

        A model on this machine is waited for while it loads, and then for a few seconds for each text.
        """
        found = self.kept(questions)
        missing = [each for each in dict.fromkeys(questions) if each not in found]
        if self.spec.kind is not Kind.LLM:
            for question in missing:
                with suppress(_TooSlowError):
                    found |= self.ask([question], _briefly(progress))
            return found
        for question in missing if time.monotonic() < until else ():
            with self._opening:
                if question not in self._waiting and len(self._waiting) < _MOST_WAITING:
                    self._waiting[question] = Future()  # and no pool of threads, for which Ctrl-C would wait
                    threading.Thread(target=self._ask_in_a_thread, args=[question], name="llm", daemon=True).start()
        asked = {each: future for each in missing if (future := self._waiting.get(each))}
        wait(asked.values(), max(0, until - time.monotonic()))
        self._late |= {each for each, future in asked.items() if not future.done()}
        came = ((each, future.result()) for each, future in asked.items() if future.done())
        return found | self.kept(missing) | {each: spans for each, spans in came if spans is not None}

    def ask(
        self, questions: Sequence[Question], progress: Progress = silent, keep: bool = True
    ) -> dict[Question, list[Span]]:
        """Ask now, and perhaps `keep` the answers. A question that fails has none, and `status` has the cause."""
        found = {}
        for question in questions:
            if time.monotonic() >= self._resting_until and self._may_ask(question):
                try:
                    found[question] = self._find(question, progress)
                except PyramidError as error:
                    self._note_failure(question, error)
                else:
                    self._is_well = True
                    if keep:
                        self._keep({question: found[question]}, None)
        return found

    def opened(self) -> Opened:
        with self._opening:
            self._opened = self._opened or open_source(self.spec, None, self._brief)
            return self._opened

    def _find(self, question: Question, progress: Progress) -> list[Span]:
        """An LLM's answer for each passage is kept, so that a failure loses none that was paid for."""
        source, (task, text) = self.opened(), question
        ranges = passages(text) if self.spec.kind is Kind.LLM else []
        if len(ranges) <= 1:
            return source.find([text], progress)[0]
        parts = {start: Question(task, text[start:end]) for start, end in ranges}
        found = self.kept([*parts.values()])
        for part in parts.values():
            if part not in found:
                (found[part],) = source.find([part.text], progress)
                self._keep({part: found[part]}, None)
        placed = ((start, span) for start, part in parts.items() for span in found[part])
        return [replace(span, start=start + span.start, end=start + span.end) for start, span in placed]

    def _note_failure(self, question: Question, error: PyramidError) -> None:
        """A source rests, unless it was well until now and the text may be the cause."""
        if isinstance(error, TextError):
            self._failures[hash(question)] = self._tries(question) + 1, time.monotonic() + _GIVEN_UP_SECONDS
        if not (isinstance(error, TextError) and self._is_well):
            self._resting_until = time.monotonic() + constants.SOURCE_REST_SECONDS
        self._is_well = False
        self._is_spent |= isinstance(error, SpentError)
        log.warning("Project %s: the source %s failed: %s", self._key, self.spec.name, error)
        self._keep({}, str(error))

    def _tries(self, question: Question) -> int:
        count, until = self._failures.get(hash(question), (0, 0.0))
        return count if time.monotonic() < until else 0

    def _may_ask(self, question: Question) -> bool:
        if self._is_spent or self._tries(question) >= _TRIES:
            return False
        with self._database.read() as session:  # the task may have been forgotten since it was read
            return not is_forgotten(session, self._key, question.task)

    def _ask_in_a_thread(self, question: Question) -> None:
        spans = None
        try:
            with self._calling, suppress(DBAPIError):  # a call that could not be counted was not made
                spans = self.ask([question]).get(question)
        finally:
            with self._opening:
                self._waiting.pop(question).set_result(spans)

    def _keep(self, found: dict[Question, list[Span]], message: str | None) -> None:
        """Nothing is kept of a task or a source that has been deleted meanwhile."""
        with suppress(DBAPIError), self._database.write() as session:
            project = session.get(ProjectRow, self._key, with_for_update=True)
            row = session.get(SourceRow, (self._key, self.spec.name))
            if not (project and row and row.added_at == self._added_at):
                return
            row.message = message
            for question, spans in found.items():
                if not ((task := session.get(TaskRow, (self._key, question.task or NO_TASK))) and task.deleted):
                    fields = [[each.start, each.end, each.label, round(each.score, 4)] for each in spans]
                    names = {"project": self._key, "task_id": question.task or NO_TASK, "source": self.spec.name}
                    session.merge(AnswerRow(**names, question=self._digest(question), spans=fields))
            if not self._late.isdisjoint(found):  # so that Label Studio asks again about a task that went without
                self._late -= found.keys()
                project.revision += 1

    def _spend(self) -> None:
        """Each call is counted before it is made, in the database, so that all processes share one budget."""
        with self._database.write() as session:
            session.get(ProjectRow, self._key, with_for_update=True)
            row = session.get(SourceRow, (self._key, self.spec.name))
            if row is None or row.added_at != self._added_at or row.retired:
                raise SpentError("it is no longer in use")
            if row.calls >= row.spec["budget"]:
                raise SpentError(f"its budget of {row.calls:,} calls is spent: run `start-from --llm` again for more")
            row.calls += 1

    def _digest(self, question: Question) -> str:
        """A source that is told the labels has to be asked again when they change.

        A text that is tried on the page, which has no task, is also asked about again after a change of wording.
        """
        hints, instructions = self._brief.hints, self._brief.instructions
        told = (sorted(hints.items()), instructions) if question.task is None else sorted(hints)
        return digest(ascii((question.text, self.spec.kind is not Kind.CLASSIFIER and told)))


def _briefly(progress: Progress) -> Progress:
    """Ends the work on one text a few seconds after its first report, which comes once the model has loaded."""
    began = cache(time.monotonic)

    def check_clock(stage: str, done: int, total: int) -> None:
        progress(stage, done, total)
        if time.monotonic() > began() + constants.SOURCE_WAIT_SECONDS:
            raise _TooSlowError

    return check_clock


Ask = Callable[[SlowSource, Sequence[Question]], dict[Question, list[Span]]]
"""How a caller gets a slow source's answers: `SlowSource.kept`, or by waiting for them."""
