"""Whose work counts for less, and which texts are a test set. Neither changes an annotation."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Self

from pydantic import BaseModel

from ..text import trimmed_spans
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
    If the review added or changed a span, nobody has looked for that one's details, so the document teaches none.
    """
    documents = list(documents)
    kinds = frozenset(detail.kind for document in documents for detail in document.details)
    for document in documents:
        if not document.suspect:
            yield document
        elif found := mended.get(document.key):
            spans = found.spans if found.digest == document.digest else document.spans
            has_new = found.digest == document.digest and not trimmed_spans(document).issuperset(spans)
            unasked = document.unasked | kinds if has_new else document.unasked
            yield replace(document, spans=spans, unasked=unasked, key=f"{document.key} (mended)")
