"""Choosing the spans to show, once each has its chance."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

from .. import constants
from ..text.spans import Span, cross, neighbours
from .nesting import Nesting, Policy


@dataclass(frozen=True)
class Overlaps:
    """The ways in which a project's or a model's spans may overlap."""

    nesting: Nesting = field(default_factory=Nesting)
    crossing: bool = False

    @classmethod
    def under(cls, policy: Policy, seen: Nesting, crossing: bool) -> Self:
        return cls(seen.under(policy), crossing and policy != "never")

    def allows(self, one: Span, other: Span) -> bool:
        """For two spans that overlap."""
        return self.crossing if cross(one, other) else not self.nesting.is_flat


@dataclass(frozen=True)
class Decoder:
    overlaps: Overlaps = field(default_factory=Overlaps)
    threshold: float = constants.THRESHOLD
    thresholds: Mapping[str, float] = field(default_factory=dict)  # for the labels that have their own

    def choose(self, scored: Iterable[Span]) -> list[Span]:
        """Take the spans that reach their threshold, from the likeliest down, unless they clash with one that is taken.

        Only a likelier span can keep one out, so a lower `threshold` shows all that a higher one does.
        """
        passing = [*filter(self.passes, scored)]
        touching, taken = neighbours(passing), set[Span]()
        for span in sorted(passing, key=lambda span: -span.score):
            if all(self.overlaps.allows(span, other) for other in touching[span] if other in taken):
                taken.add(span)
        return sorted(taken)

    def passes(self, span: Span) -> bool:
        return span.score >= self.thresholds.get(span.label, self.threshold)
