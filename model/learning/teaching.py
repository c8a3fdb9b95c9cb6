"""What a model is taught besides the project's own annotations: borrowed examples, and open tasks that sources label."""

import random
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .. import constants
from ..batches import take
from ..text import Document, Span
from ..training.examples import Weight
from .documents import count_words, is_held_out, text_id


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
        weights = Weight(constants.BORROWED_WEIGHT), Weight(constants.GUESSED_WEIGHT, constants.UNMARKED_WEIGHT)
        return [Extra(d, weight) for part, weight in zip((chosen, _new(self.guessed, own)), weights, strict=True) for d in part]


def _new(documents: Iterable[Document], own: Container[str]) -> Iterator[Document]:
    return (each for each in documents if not is_held_out(each.text) and text_id(each.text) not in own)


def words_to_guess(own_words: int) -> int:
    """Each annotated word takes the place of a guessed one, so the sources hand over as the project grows."""
    return max(0, constants.GUESSED_WORDS - own_words)


def guessed(texts: Iterable[str], found: Iterable[Sequence[Span]]) -> list[Document]:
    """Nothing, if the sources found too little to learn from."""
    documents = [Document(text, tuple(spans)) for text, spans in zip(texts, found, strict=True)]
    return documents if sum(len(each.spans) for each in documents) >= constants.SPANS_TO_TEACH else []
