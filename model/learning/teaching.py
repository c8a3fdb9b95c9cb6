"""What a model is taught besides the annotations: borrowed examples, and open tasks that sources label."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from .. import constants
from ..text import Document, Span
from .documents import TrainingDocument
from .training_set import Origin, TrainingText


def words_to_guess(own: Sequence[TrainingDocument]) -> int:
    """Each annotated word takes the place of several guessed ones, so the sources hand over as the project grows."""
    if len(own) >= constants.TEXTS_TO_STAND_ALONE:
        return 0
    return max(0, constants.GUESSED_WORDS - constants.HANDOVER * sum(each.words for each in own))


def guessed(found: Mapping[str, Document], labels: Iterable[str]) -> list[TrainingText]:
    """From the suggestions for open texts, by key. Any of the `labels` that they never give is `unknown`.

    There are none if the sources found too little to learn from.
    """
    given = [span.label for each in found.values() for span in each.spans]
    unknown = frozenset(labels) - set(given)
    documents = (TrainingDocument(each.text, each.spans, unknown, key=key) for key, each in found.items())
    is_enough = len(given) >= constants.SPANS_TO_TEACH
    return [TrainingText(each, Origin.BY_SOURCES) for each in documents] if is_enough else []


def to_rows(documents: Iterable[Document]) -> list[Any]:
    """As JSON."""
    return [[each.text, [[s.start, s.end, s.label] for s in each.spans], sorted(each.unknown)] for each in documents]


def from_rows(rows: Iterable[Any]) -> list[Document]:
    return [Document(text, tuple(Span(*each) for each in spans), frozenset(unknown)) for text, spans, unknown in rows]


def borrowed_texts(
    by_key: Mapping[str, Document], lender: str, names: Mapping[str, str], labels: Iterable[str]
) -> Iterator[TrainingText]:
    """Under a project's `labels`. One that no name leads to is `unknown`, so that its absence teaches nothing."""
    never_used = frozenset(labels) - set(names.values())
    for key, each in by_key.items():
        spans = tuple(replace(span, label=names[span.label]) for span in each.spans if span.label in names)
        unknown = never_used.union(names[label] for label in each.unknown if label in names)
        yield TrainingText(TrainingDocument(each.text, spans, unknown, key=key), Origin.BORROWED, lender)
