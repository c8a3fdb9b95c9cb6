"""What a model is taught besides the annotations: borrowed examples, and open tasks that sources label."""

import random
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from .. import constants
from ..batches import take
from ..text import Document, Span, Weight
from .documents import TrainingDocument, count_words, is_held_out, text_id


class Extra(NamedTuple):
    document: Document
    weight: Weight


@dataclass(frozen=True)
class Teaching:
    borrowed: Sequence[Document] = ()
    guessed: Sequence[Document] = ()  # labelled by sources, so an entity may well be unmarked
    basis: str = ""  # changes when a source is added or removed, and then the model is trained anew

    def extras(self, words: int, own: Container[str], seed: int) -> list[Extra]:
        """Up to so many words of the borrowed, and the guessed. None is held out, or has a `text_id` in `own`."""
        borrowed = random.Random(seed).sample(list(self.borrowed), len(self.borrowed))
        chosen = take(_new(borrowed, own), lambda document: count_words(document.text), words)
        weights = Weight(constants.BORROWED_WEIGHT), Weight(constants.GUESSED_WEIGHT, is_partial=True)
        return [
            Extra(d, weight)
            for part, weight in zip((chosen, _new(self.guessed, own)), weights, strict=True)
            for d in part
        ]


def _new(documents: Iterable[Document], own: Container[str]) -> Iterator[Document]:
    return (each for each in documents if not is_held_out(each.text) and text_id(each.text) not in own)


def words_to_guess(own: Sequence[TrainingDocument]) -> int:
    """Each annotated word takes the place of several guessed ones, so the sources hand over as the project grows."""
    if len(own) >= constants.TEXTS_TO_STAND_ALONE:
        return 0
    return max(0, constants.GUESSED_WORDS - constants.HANDOVER * sum(each.words for each in own))


def guessed(texts: Iterable[str], found: Sequence[Sequence[Span]], labels: Iterable[str]) -> list[Document]:
    """Nothing, if the sources found too little to learn from. Any of the `labels` that they never gave is `unknown`."""
    given = [span.label for spans in found for span in spans]
    unknown = frozenset(labels) - set(given)
    documents = [Document(text, tuple(spans), unknown) for text, spans in zip(texts, found, strict=True)]
    return documents if len(given) >= constants.SPANS_TO_TEACH else []


def to_rows(documents: Iterable[Document]) -> list[Any]:
    """As JSON."""
    return [[each.text, [[s.start, s.end, s.label] for s in each.spans], sorted(each.unknown)] for each in documents]


def from_rows(rows: Iterable[Any]) -> list[Document]:
    return [Document(text, tuple(Span(*each) for each in spans), frozenset(unknown)) for text, spans, unknown in rows]


def relabelled(documents: Iterable[Document], names: Mapping[str, str], labels: Iterable[str]) -> Iterator[Document]:
    """Under a project's `labels`. One that no name leads to is `unknown`, so that its absence teaches nothing."""
    never_used = frozenset(labels) - set(names.values())
    for each in documents:
        spans = tuple(replace(span, label=names[span.label]) for span in each.spans if span.label in names)
        yield Document(each.text, spans, never_used.union(names[label] for label in each.unknown if label in names))
