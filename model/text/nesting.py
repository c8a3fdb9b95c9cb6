"""Which labels lie inside which in the annotations, and choosing among overlapping spans by that."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal, Self

from .. import constants
from .spans import Span, overlapping

Pair = tuple[str, str]
"""An outer label and an inner one; or a label and `_ANY`, to count its spans."""

Rows = list[tuple[str, str, int]]
Policy = Literal["as-seen", "always", "never"]

_ANY = ""


def pairs_in(spans: Iterable[Span]) -> Iterator[Pair]:
    """What one text adds to a `Nesting`."""
    distinct = set(spans)
    yield from ((span.label, _ANY) for span in distinct)
    yield from (_pair(outer, inner) for outer, inner in overlapping(distinct) if inner.end <= outer.end)


def _pair(outer: Span, inner: Span) -> Pair:
    if (outer.start, outer.end) == (inner.start, inner.end):
        return min(outer.label, inner.label), max(outer.label, inner.label)
    return outer.label, inner.label


class Nesting(Counter[Pair]):
    """How often each pair was annotated. An empty one knows nothing, and so allows everything."""

    @classmethod
    def from_rows(cls, rows: Rows, rename: Callable[[str], str | None] = str) -> Self:
        nesting = cls()
        for outer, inner, count in rows:
            new_outer, new_inner = (label and rename(label) for label in (outer, inner))
            if new_outer is not None and new_inner is not None:
                nesting[new_outer, new_inner] += count
        return nesting

    def rows(self) -> Rows:
        """As JSON."""
        return sorted((*pair, count) for pair, count in self.items())

    def joined(self, other: "Nesting") -> "Nesting":
        """The larger of each two counts, as both may have counted the same texts."""
        return Nesting(self | other)

    def under(self, policy: Policy) -> "Nesting":
        """Itself, or one that a setting puts in its place."""
        return self if policy == "as-seen" else Nesting([(_ANY, _ANY)] if policy == "never" else [])

    def choose(
        self,
        spans: Sequence[Span],
        passes: Callable[[Span], bool],
        met: Container[Span] = (),
        settled: Container[Span] = (),
    ) -> list[Span]:
        """Take spans from the best down, and the longer of two equals first.

        One that nests with a span already taken loses odds as far as that pair of labels is rare, and stays if it then
        still `passes`. So it never does where no annotations nest. If annotators have `met` and marked its phrase, one
        example of the pair is enough. Those that are `settled` have been chosen among each other already.
        """
        rivals: dict[Span, list[tuple[Span, Pair]]] = defaultdict(list)
        for outer, inner in overlapping(spans) if self else ():
            if inner.end <= outer.end and not (outer in settled and inner in settled):
                rivals[outer].append((inner, _pair(outer, inner)))
                rivals[inner].append((outer, _pair(outer, inner)))
        if not rivals:
            return list(spans)
        nested = sum(count for (_, inner), count in self.items() if inner != _ANY)
        overall, taken = nested / max(self.total() - nested, 1), dict[Span, Span]()
        for span in sorted(spans, key=lambda span: (-span.score, span.start - span.end, span)):
            pairs = (pair for other, pair in rivals[span] if other in taken and not (span in met and self[pair]))
            factor = min((self._factor(pair, overall) for pair in pairs), default=1)
            if factor == 1:
                taken[span] = span
            elif factor and passes(less := replace(span, score=_with_odds(span.score, factor))):
                taken[span] = less
        return sorted(taken.values())

    def _factor(self, pair: Pair, overall: float) -> float:
        """With few spans of its labels, a pair counts as being as common as nesting is overall."""
        chances, prior = min(self[label, _ANY] for label in pair), constants.NESTING_PRIOR_SPANS
        return min(1.0, (self[pair] + prior * overall) / (chances + prior) / constants.COMMON_NESTING)


def _with_odds(score: float, factor: float) -> float:
    return score * factor / (score * factor + 1 - score)
