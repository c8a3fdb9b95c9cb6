"""Which labels lie inside which in the annotations, and how often."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Literal, Self

from .. import constants
from ..text.spans import Span, overlapping

Pair = tuple[str, str]
"""An outer label and an inner one; or a label and `_ANY`, to count its spans."""

Counts = list[tuple[str, str, int]]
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
    def from_rows(cls, rows: Counts, rename: Callable[[str], str | None] = str) -> Self:
        nesting = cls()
        for outer, inner, count in rows:
            new_outer, new_inner = (label and rename(label) for label in (outer, inner))
            if new_outer is not None and new_inner is not None:
                nesting[new_outer, new_inner] += count
        return nesting

    def rows(self) -> Counts:
        """As JSON."""
        return sorted((*pair, count) for pair, count in self.items())

    def joined(self, other: "Nesting") -> "Nesting":
        """The larger of each two counts, as both may have counted the same texts."""
        return Nesting(self | other)

    def under(self, policy: Policy) -> "Nesting":
        """Itself, or one that a setting puts in its place."""
        return self if policy == "as-seen" else Nesting([(_ANY, _ANY)] if policy == "never" else [])

    @property
    def is_flat(self) -> bool:
        return bool(self) and not self._overall

    def rarity(self, outer: Span, inner: Span) -> float:
        """The logarithm of how many times rarer than common this nesting is, unless `is_flat`.

        With few spans of its labels, a pair counts as being as common as nesting is overall.
        """
        if not self:
            return 0
        pair, prior = _pair(outer, inner), constants.NESTING_PRIOR_SPANS
        share = (self[pair] + prior * self._overall) / (min(self[label, _ANY] for label in pair) + prior)
        return max(0, math.log(constants.COMMON_NESTING / share))

    @cached_property
    def _overall(self) -> float:
        nested = sum(count for (_, inner), count in self.items() if inner != _ANY)
        return nested / max(self.total() - nested, 1)
