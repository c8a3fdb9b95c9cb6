"""Whose work counts for less, and which texts are a test set. Neither changes an annotation."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Self

from pydantic import BaseModel

from .documents import Mended, TrainingDocument, text_id


class Curation(BaseModel, frozen=True):
    weights: dict[int, float] = {}  # in the vote, of the annotators whom the review found suspect; all others have 1
    test_texts: frozenset[str] = frozenset()  # each one's `text_id`

    def with_weights(self, weights: Mapping[int, float]) -> Self:
        return self.model_copy(update={"weights": dict(weights)})

    def with_test_set(self, texts: Iterable[str]) -> Self:
        return self.model_copy(update={"test_texts": frozenset(map(text_id, texts))})

    def is_test(self, text: str) -> bool:
        return bool(self.test_texts) and text_id(text) in self.test_texts


def to_learn(documents: Iterable[TrainingDocument], mended: Mapping[str, Mended]) -> Iterator[TrainingDocument]:
    """A suspect document is learned only as the review has mended it, or as someone has corrected it since.

    It gets another key. So a model that learned it unmended seems to know something deleted, and is trained anew.
    """
    for document in documents:
        if not document.suspect:
            yield document
        elif found := mended.get(document.key):
            spans = found.spans if found.digest == document.digest else document.spans
            yield replace(document, spans=spans, key=f"{document.key} (mended)")
