"""How several annotations of one text become one, in the server and in exported files, and how far they agree."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, TypeVar

from ..text import Attribute, Detail, Document, Score, Span, trimmed_details, trimmed_spans


@dataclass(frozen=True)
class Vote:
    """An annotation's standing in the vote. Lists of votes are oldest first."""

    annotator: Any
    submitted: bool  # by a person, and not only imported
    ground_truth: bool
    updated_at: float


V = TypeVar("V", bound=Vote)


def one_each(votes: Sequence[V]) -> list[V]:
    """Each annotator has one vote, their latest. Imports all bear the importer's name, so each of them has its own."""
    voters = [
        (vote.annotator,) if vote.submitted and vote.annotator and not vote.ground_truth else index
        for index, vote in enumerate(votes)
    ]
    return [vote for index, vote in enumerate(votes) if voters[index] not in voters[index + 1 :]]


def deciding(votes: Sequence[V]) -> Sequence[V]:
    """The latest ground truth decides alone. Without one, all votes count.

    An import that nobody has touched counts only where no person has worked, as Label Studio calls each a ground truth.
    """
    votes = [vote for vote in votes if vote.submitted] or votes
    return [vote for vote in votes if vote.ground_truth][-1:] or votes


class _Opinion:
    """What one annotation says of a span or a detail: yes, no, or None if its author was not asked."""

    def __init__(self, annotation: Document) -> None:
        self.spans, self.details, self._annotation = trimmed_spans(annotation), trimmed_details(annotation), annotation
        self._answered = {(each.span, each.name) for each in self.details if isinstance(each, Attribute)}

    def of_span(self, span: Span) -> bool | None:
        return span in self.spans or (None if span.label in self._annotation.unknown else False)

    def of_detail(self, detail: Detail) -> bool | None:
        was_asked = self.spans.issuperset(detail.spans) and detail.kind not in self._annotation.unasked
        chose_another = isinstance(detail, Attribute) and (detail.span, detail.name) in self._answered
        return detail in self.details or (False if was_asked or chose_another else None)


def merge(annotations: Sequence[Document], weights: Sequence[float] = ()) -> Document:
    """Keep each span that has most of the weight of those who knew its label. The latest of them breaks a tie.

    A relation or an attribute of the spans kept is decided in the same way, by those who marked its spans.
    """
    if len(annotations) == 1:
        return annotations[0]
    opinions = [*map(_Opinion, annotations)]

    def wins(ballots: Iterable[bool | None]) -> bool:
        cast = zip(ballots, weights or [1] * len(opinions), strict=True)
        votes = [weight if ballot else -weight for ballot, weight in cast if ballot is not None]
        return (math.fsum(votes) or votes[-1]) > 0

    marked = set().union(*(each.spans for each in opinions))
    spans = {span for span in marked if wins(each.of_span(span) for each in opinions)}
    details = (detail for each in opinions for detail in each.details if spans.issuperset(detail.spans))
    merged = Document(
        annotations[-1].text,
        tuple(sorted(spans)),
        frozenset.intersection(*(each.unknown for each in annotations)),
        unasked=frozenset.intersection(*(each.unasked for each in annotations)),
    )
    return merged.with_details(detail for detail in details if wins(each.of_detail(detail) for each in opinions))


def agreement(annotations: Sequence[Document]) -> dict[str, Score]:
    """For each label and kind of detail, every pair of a text's annotations scored against each other, as F1.

    A detail counts only where both annotations have its spans.
    """
    names: dict[str, Score] = defaultdict(Score)
    for one, other in combinations(map(_Opinion, annotations), 2):
        ballots = [(span.label, one.of_span(span), other.of_span(span)) for span in one.spans | other.spans]
        ballots += [(each.kind, one.of_detail(each), other.of_detail(each)) for each in one.details | other.details]
        for name, first, second in ballots:
            if first is not None and second is not None:
                names[name] += Score(int(first), int(second), int(first and second))
    return names
