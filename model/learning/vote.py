"""How several annotations of one text become one, in the server and in exported files, and how far they agree."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, TypeVar

from ..text import Document, Score, Span, trimmed_spans


@dataclass(frozen=True)
class Vote:
    """An annotation's standing in the vote. Lists of votes are oldest first."""

    annotator: Any
    submitted: bool  # by a person, and not only imported
    ground_truth: bool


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


def merge(annotations: Sequence[Document], weights: Sequence[float] = ()) -> Document:
    """Keep each span that has most of the weight of those who knew its label. The latest of them breaks a tie."""
    if len(annotations) == 1:
        return annotations[0]
    marked = [trimmed_spans(annotation) for annotation in annotations]

    def wins(span: Span) -> bool:
        voters = zip(marked, annotations, weights or [1] * len(marked), strict=True)
        votes = [
            weight if span in spans else -weight
            for spans, each, weight in voters
            if span in spans or span.label not in each.unknown
        ]
        return (math.fsum(votes) or votes[-1]) > 0

    unknown = frozenset.intersection(*(annotation.unknown for annotation in annotations))
    return Document(annotations[-1].text, tuple(sorted(filter(wins, set().union(*marked)))), unknown)


def agreement(annotations: Sequence[Document]) -> dict[str, Score]:
    """For each label, every pair of a text's annotations scored against each other. F1 is the agreement."""
    labels: dict[str, Score] = defaultdict(Score)
    marked = [(trimmed_spans(each), each.unknown) for each in annotations]
    for (one, unknown), (other, also_unknown) in combinations(marked, 2):
        first, second, both = (Counter(span.label for span in spans) for spans in (one, other, one & other))
        for label in (first.keys() | second.keys()) - unknown - also_unknown:
            labels[label] += Score(first[label], second[label], both[label])
    return labels
