"""Annotated texts as the loop learns from them, and which of them are held out."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from .. import constants
from ..batches import take
from ..scoring.nesting import Pair, pairs_in
from ..text import Detail, Document, Span, trimmed_spans


@dataclass(frozen=True, kw_only=True)
class TrainingDocument(Document):
    """A text with its annotations merged. Lists of them are in the order in which they were annotated."""

    key: str  # stays the same when the annotations change
    annotator: int | None = None  # the last one
    ground_truth: bool = False
    annotated_at: float = 0
    weight: float = 1  # of its weightiest annotation
    doubt: str = ""  # why that is under 1

    @property
    def task(self) -> str:
        return self.key.partition("/")[0]

    @cached_property
    def digest(self) -> str:
        """Changes with the text, its spans or their details, so it tells if a model has learned them as they are."""
        spans = sorted((span.start, span.end, span.label) for span in self.spans)
        learned: list[Detail] = [*self.relations, *self.attributes, *self.choices]  # concepts are the linker's
        details = sorted((each.kind, [(s.start, s.end, s.label) for s in each.spans]) for each in learned)
        return hashlib.sha256(ascii((self.text, spans, *details)).encode()).hexdigest()[:8]

    @cached_property
    def pairs(self) -> tuple[Pair, ...]:
        return tuple(pairs_in(trimmed_spans(self)))

    @cached_property
    def words(self) -> int:
        return count_words(self.text)


class Mended(NamedTuple):
    """The spans of a document of low weight, with the review's likely findings put right."""

    digest: str  # of the document as it was reviewed
    spans: tuple[Span, ...]


def up_to_words(documents: Iterable[TrainingDocument], words: int) -> list[TrainingDocument]:
    """The first documents, until they have so many words."""
    return take(documents, lambda document: document.words, words)


def count_words(text: str) -> int:
    """Runs between spaces, but at least one for ten characters, so that Chinese counts too."""
    return max(len(text.split()), len(text) // 10)


def text_hash(text: str) -> float:
    """A number from 0 to 1 that looks random, and depends on nothing but the text's words."""
    return int.from_bytes(hashlib.sha256(" ".join(text.split()).encode(errors="replace")).digest()[:6]) / 2**48


def text_id(text: str) -> str:
    """The same for texts that have the same words."""
    return f"{int(text_hash(text) * 2**48):x}"


def is_blind(text: str, share: float) -> bool:
    """Whether a text is among that share of the held-out ones which are served without suggestions."""
    return bool(share) and text_hash(text) < share * constants.HELD_OUT_SHARE


def is_held_out(text: str) -> bool:
    """Whether a text is kept out of training, to judge versions on. It is the same in every project and process."""
    return text_hash(text) < constants.HELD_OUT_SHARE
