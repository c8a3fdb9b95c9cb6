"""Documents and their spans."""

from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass(frozen=True, order=True)
class Span:
    """A labelled range of a text, in code points, end exclusive. The score plays no part in comparisons."""

    start: int
    end: int
    label: str
    score: float = field(default=1.0, compare=False)


@dataclass(frozen=True)
class Document:
    """A text with all of its spans."""

    text: str
    spans: tuple[Span, ...] = ()


def nested(spans: Iterable[Span]) -> set[Span]:
    """The spans that contain another span or lie inside one."""
    found: set[Span] = set()
    open_spans: list[Span] = []
    for span in sorted(set(spans), key=lambda span: (span.start, -span.end)):
        open_spans = [earlier for earlier in open_spans if earlier.end > span.start]
        if outer := [earlier for earlier in open_spans if earlier.end >= span.end]:
            found.update(outer, [span])
        open_spans.append(span)
    return found
