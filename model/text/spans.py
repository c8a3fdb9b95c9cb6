"""Documents and their spans."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass(frozen=True, order=True)
class Span:
    """A labelled range of a text, in code points, end exclusive. The score and sources play no part in comparisons."""

    start: int
    end: int
    label: str
    score: float = field(default=1.0, compare=False)
    sources: tuple[str, ...] = field(default=(), compare=False, repr=False)  # that proposed it, if it is a suggestion


@dataclass(frozen=True)
class Document:
    """A text and its spans."""

    text: str
    spans: tuple[Span, ...] = ()
    unknown: frozenset[str] = frozenset()  # labels that nobody looked for in it, so their spans may be missing


class Weight(NamedTuple):
    """How a document counts in training."""

    whole: float = 1
    is_partial: bool = False  # whether entities may well be unmarked in it


def describe_left_out(by_reason: Counter[str]) -> list[str]:
    return [f"{count} span{'s' * (count != 1)} left out: {why}" for why, count in sorted(by_reason.items()) if count]


def nested(spans: Iterable[Span]) -> set[Span]:
    """The spans that contain another span or lie inside one."""
    return {span for first, second in overlapping(spans) if second.end <= first.end for span in (first, second)}


def crossing(spans: Iterable[Span]) -> list[tuple[Span, Span]]:
    """The pairs of spans that overlap without one containing the other."""
    return [(first, second) for first, second in overlapping(spans) if second.end > first.end]


def without_crossing(spans: list[Span]) -> list[Span]:
    """Drop each span that crosses a better one which is kept."""
    dropped: set[Span] = set()
    ranked = [sorted(pair, key=lambda span: (-span.score, span)) for pair in crossing(spans)]
    for better, worse in sorted(ranked, key=lambda pair: (-pair[0].score, pair[0])):
        if better not in dropped:
            dropped.add(worse)
    return [span for span in spans if span not in dropped]


def overlapping(spans: Iterable[Span]) -> Iterator[tuple[Span, Span]]:
    """Each overlapping pair, the one that starts first (or else is longer) first."""
    open_spans: list[Span] = []
    for span in sorted(set(spans), key=lambda span: (span.start, -span.end)):
        open_spans = [earlier for earlier in open_spans if earlier.end > span.start]
        yield from ((earlier, span) for earlier in open_spans)
        open_spans.append(span)
