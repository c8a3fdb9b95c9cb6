"""Several annotations of one text: what they say together, and how far they agree."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations

from ..scores import Score, evaluate
from ..spans import Document, Span
from ..tokens import trimmed_spans


def merge(annotations: Sequence[Document]) -> Document:
    """Keep each span that most of those who knew its label marked. In a tie the last of them decides."""
    if len(annotations) == 1:
        return annotations[0]
    marked = [trimmed_spans(annotation) for annotation in annotations]

    def wins(span: Span) -> bool:
        voters = zip(marked, annotations, strict=True)
        votes = [span in spans for spans, each in voters if span in spans or span.label not in each.unknown]
        return 2 * sum(votes) + votes[-1] > len(votes)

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
