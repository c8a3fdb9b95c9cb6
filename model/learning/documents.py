"""Labelled texts as the loop sees them, and which of them are held out."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from ..text.spans import Document

HELD_OUT_SHARE = 0.1


@dataclass(frozen=True)
class Lesson:
    """A text with its annotations merged. Lists of lessons are in the order of annotation."""

    key: str  # stays the same when the annotations change
    document: Document
    annotator: int | None = None  # the last one
    ground_truth: bool = False

    @cached_property
    def digest(self) -> str:
        spans = sorted((span.start, span.end, span.label) for span in self.document.spans)
        return hashlib.sha256(ascii((self.document.text, spans)).encode()).hexdigest()[:8]

    @cached_property
    def words(self) -> int:
        return count_words(self.document.text)


def within(lessons: Iterable[Lesson], words: int) -> list[Lesson]:
    """The first lessons, until they have so many words."""
    taken = []
    for lesson in lessons:
        if words <= 0:
            break
        taken.append(lesson)
        words -= lesson.words
    return taken


def count_words(text: str) -> int:
    """Runs between spaces, but at least one for ten characters, so that Chinese counts too."""
    return max(len(text.split()), len(text) // 10)


def lot(text: str) -> float:
    """A number from 0 to 1 that looks random, and depends on nothing but the text's words."""
    return int.from_bytes(hashlib.sha256(" ".join(text.split()).encode(errors="replace")).digest()[:6]) / 2**48


def is_held_out(text: str) -> bool:
    return lot(text) < HELD_OUT_SHARE
