"""Several annotations of one text: what they say together, and how far they agree."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations

from ..text.scores import Score, evaluate
from ..text.spans import Document, Span
from ..text.tokens import trimmed_spans


def carries(votes: Sequence[bool]) -> bool:
    """The majority decides, and in a tie the last voter."""
    return 2 * sum(votes) + votes[-1] > len(votes)


def merge(annotations: Sequence[Document]) -> Document:
    """Put each span to the vote of those who knew its label."""
    if len(annotations) == 1:
        return annotations[0]
    marked = [trimmed_spans(annotation) for annotation in annotations]

    def wins(span: Span) -> bool:
        voters = zip(marked, annotations, strict=True)
        return carries([span in spans for spans, each in voters if span in spans or span.label not in each.unknown])

    unknown = frozenset.intersection(*(annotation.unknown for annotation in annotations))
    return Document(annotations[-1].text, tuple(sorted(filter(wins, set().union(*marked)))), unknown)


def agreement(texts: Iterable[Sequence[Document]]) -> dict[str, Score]:
    """For each label, every pair of annotations of a text scored against each other. F1 is the agreement."""
    labels: dict[str, Score] = defaultdict(Score)
    for annotations in texts:
        for one, other in combinations(annotations, 2):
            for label, score in evaluate([one], [list(trimmed_spans(other))]).labels.items():
                if label not in one.unknown | other.unknown:
                    labels[label] += score
    return dict(sorted(labels.items()))
