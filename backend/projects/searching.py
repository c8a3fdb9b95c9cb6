"""Finding a phrase in a project's tasks, as a decision would: whole words, in the same letter case."""

import re
import time
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Generic, NamedTuple, TypeVar

from sqlalchemy.orm import Session

from ...model import constants
from ...model.batches import batches
from ...model.errors import PyramidError
from ...model.text import Span, well_formed
from ...model.text.decisions import PhraseRule, PhraseRules
from ..labelstudio import stream
from ..labelstudio.client import LabelStudio
from ..labelstudio.hypertext import HyperText
from ..labelstudio.messages import OpenTask
from ..labelstudio.text_object import TextObject
from ..store import ProjectRow, labelled_tasks
from ..store.rows import tasks_containing
from .labelled_text import LabelledText
from .schema import LabelSchema

T = TypeVar("T")

PHRASE_CHARACTERS = 1000
_TASKS_AT_ONCE = 25


class Sought:
    """A phrase that someone has typed."""

    def __init__(self, typed: str) -> None:
        self.phrase = " ".join(well_formed(typed).replace("\0", "").split())
        if (
            len(self.phrase) > PHRASE_CHARACTERS
            or not 0 < len(PhraseRule.words(self.phrase)) <= constants.PHRASE_TOKENS
        ):
            limits = f"{constants.PHRASE_TOKENS} words and {PHRASE_CHARACTERS:,} characters"
            raise PyramidError(f"a phrase must have at least one word, and at most {limits}")
        self._rules = PhraseRules([PhraseRule.of(self.phrase, None, nests=False)])

    def ranges(self, text: str, spans: Iterable[Span] = ()) -> list[tuple[int, int]]:
        return [(start, end) for _, start, end in self._rules.find(text, spans)]

    def clues(self, schema: LabelSchema) -> list[str]:
        """A task's data has one of these wherever its text has the phrase. With none, every task has to be read."""
        words = (each for word in PhraseRule.words(self.phrase) for each in re.findall(r"\w+", word))
        word = max(words, key=len, default="")
        if not word or any(tag.kind is HyperText or tag.encoding for tag in schema.config):
            return []
        return [*dict.fromkeys([word, unicodedata.normalize("NFD", word), "\N{SOFT HYPHEN}"])]


class Page(NamedTuple, Generic[T]):
    found: list[tuple[int, T]]  # each text with its task
    last: int | None  # the last task that was read, if others may follow


def first_of(tasks: Iterable[tuple[int, list[T]]], most: int, seconds: float) -> Page[T]:
    """The texts of so many tasks, or of as many as are found in that time."""
    found, count, deadline = list[tuple[int, T]](), 0, time.monotonic() + seconds
    for task, texts in tasks:
        found += [(task, each) for each in texts]
        count += bool(texts)
        if count >= most or time.monotonic() > deadline:
            return Page(found, task)
    return Page(found, None)


def candidates(session: Session, project: ProjectRow, sought: Sought, after: int = -1) -> Iterator[int]:
    """The stored tasks that may have the phrase, by id."""
    schema = LabelSchema.of(project)
    return tasks_containing(session, project.key, sought.clues(schema), any(tag.is_url for tag in schema.config), after)


def in_annotated(
    session: Session, project: ProjectRow, sought: Sought, after: int = -1
) -> Iterator[tuple[int, list[LabelledText]]]:
    """Each annotated task that is read, with its texts that have the phrase."""
    schema = LabelSchema.of(project)
    for ids in batches(candidates(session, project, sought, after), lambda _: 1, _TASKS_AT_ONCE):
        for task in labelled_tasks(session, project.key, ids):
            marked = ((text, (each.spans for _, each in text.annotations)) for text in schema.read([task]))
            yield task.id, [text for text, spans in marked if sought.ranges(text.text, chain.from_iterable(spans))]


def open_candidates(
    studio: LabelStudio, project: ProjectRow, sought: Sought, after: int, size: int
) -> Iterator[OpenTask]:
    """Label Studio can look for the clues only where a task's one text is one field of its data."""
    tag, *others = (schema := LabelSchema.of(project)).config
    is_plain = tag.kind is TextObject and not (others or tag.is_url or tag.repeaters) and tag.field.isidentifier()
    clues = sought.clues(schema) if is_plain else []
    return stream.unannotated_tasks(studio, studio.same_project(project.key).id, tag.field, clues, max(after, 0), size)
