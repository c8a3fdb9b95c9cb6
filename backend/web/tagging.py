"""`POST /api/tag`: plain texts in, spans and their details out. Nothing of a request is kept."""

import operator
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any

from flask import Flask, Response, jsonify, request
from pydantic import AfterValidator, BaseModel, Field
from werkzeug.exceptions import NotFound, RequestEntityTooLarge, ServiceUnavailable

from ...model import constants
from ...model.batches import batches
from ...model.errors import PyramidError
from ...model.progress import Progress
from ...model.suggest.catalogue import Kind
from ...model.text import Document
from ...model.text.rows import as_fields
from .. import limits
from ..labelstudio.messages import MessageError, parse
from ..projects.asking import Question
from ..projects.recommenders import Recommenders
from ..projects.schema import LabelSchema
from ..store import Database, queries
from .body import read_json
from .server import TAGGINGS_IN_FLIGHT

_CHARACTERS_IN_A_BATCH = 20_000
_BODY_BYTES = 16 * 2**20  # all threads stop while JSON is parsed; this holds the longest text, however it is escaped
_SMALL_BYTES = 20_000  # a body of one batch at the most
_WAIT_SECONDS = constants.ANSWER_SECONDS  # for a turn: as long as the request before may take

Find = Callable[[Sequence[str], Progress], list[Document]]
Finder = Callable[[str | None], Find]
"""Gives what finds spans for the project that a request names, if it names one."""


def _within_the_limit(text: str) -> str:
    if len(text) > limits.TEXT_CHARACTERS:
        raise ValueError(f"the text has more than {limits.TEXT_CHARACTERS:,} characters: split it")
    return text


class _Request(BaseModel, strict=True):
    project: Any = None
    texts: list[Annotated[str, AfterValidator(_within_the_limit)]] = Field(max_length=limits.TASKS)


def add_tagging(
    app: Flask, finder: Finder, attempt: Callable[[Callable[[], list[Document]]], list[Document]] = operator.call
) -> None:
    """`attempt` does a request's work, and may do it again.

    Requests take turns, from before their body is read. Python runs one thread at a time, so side by side they would
    gain little, and a webhook would queue behind them all after each of its calls to the database. Small requests have
    a turn of their own, so that they do not wait for large ones.
    """
    slots = threading.BoundedSemaphore(TAGGINGS_IN_FLIGHT)
    of_small, of_large = threading.Lock(), threading.Lock()
    full = f"{TAGGINGS_IN_FLIGHT} requests to /api/tag are already under way: try again later"
    late = f"earlier requests to /api/tag kept this one waiting for {_WAIT_SECONDS} seconds: try again later"

    @app.post("/api/tag")
    def tag() -> Response:
        turn = of_small if (request.content_length or 0) <= _SMALL_BYTES else of_large
        with _holding(slots, 0, full), _holding(turn, _WAIT_SECONDS, late):
            message = parse(_Request, read_json(_BODY_BYTES))
            project = None if message.project is None else f"{message.project!s:.100}"
            found = attempt(lambda: _in_time(finder(project), message.texts))
            return jsonify(results=[as_fields(each, scored=True) for each in found])


@contextmanager
def _holding(lock: "threading.Lock | threading.Semaphore", seconds: float, refusal: str) -> Iterator[None]:
    if not lock.acquire(timeout=seconds):
        raise ServiceUnavailable(refusal)
    try:
        yield
    finally:
        lock.release()


def _in_time(find: Find, texts: list[str]) -> list[Document]:
    """All or none, as a caller would take a text that was not reached for one without entities."""
    found, deadline = list[Document](), time.monotonic() + constants.ANSWER_SECONDS

    def check_clock(*_: object) -> None:
        if time.monotonic() > deadline:
            done = f"only {len(found):,} of {len(texts):,} texts were tagged in {constants.ANSWER_SECONDS} seconds"
            raise RequestEntityTooLarge(f"{done}: send fewer or shorter texts at once")

    for part in batches(texts, len, _CHARACTERS_IN_A_BATCH):
        check_clock()
        found += find(part, check_clock)
    return found


def project_finder(database: Database, recommenders: Recommenders) -> Finder:
    """A project's suggestions, but for its LLM, whose budget is for the project's own tasks."""

    def finder(name: str | None) -> Find:
        if name is None:
            raise MessageError('name the project by its number, as in {"project": 3, "texts": [...]}')
        with database.read() as session:
            try:
                project = queries.find_project(session, name)
            except PyramidError as error:
                raise NotFound(str(error)) from None
        ready = recommenders.get(project, LabelSchema.of(project))
        recommender = ready.recommender.without_cache()
        models = [source for source in ready.sources.slow if source.spec.kind is not Kind.LLM]

        def find(texts: Sequence[str], progress: Progress) -> list[Document]:
            questions = [Question(None, text) for text in texts]
            found = {source.spec.name: source.ask(questions, progress, keep=False) for source in models}
            answers = [{name: spans[each] for name, spans in found.items() if each in spans} for each in questions]
            return [each.shown for each in recommender.annotate(texts, progress=progress, answers=answers)]

        return find

    return finder
