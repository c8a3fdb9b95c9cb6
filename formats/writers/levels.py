"""Nesting levels: a text's spans, sorted into sets in which none overlaps another."""

from collections.abc import Iterable

from ...model.text import Span


def levels(spans: Iterable[Span]) -> list[list[Span]]:
    """Longest first, each span takes the first level with room for it. So the first level has the outermost spans."""
    ordered = sorted(set(spans), key=lambda span: (span.start - span.end, -span.score, span))
    length = max((span.end for span in ordered), default=0)
    found: list[list[Span]] = []
    taken: list[bytearray] = []  # for each level, a 1 at each character that it covers
    for span in ordered:
        level = next((level for level, row in enumerate(taken) if row.find(1, span.start, span.end) < 0), len(taken))
        if level == len(taken):
            found.append([])
            taken.append(bytearray(length))
        found[level].append(span)
        taken[level][span.start : span.end] = b"\1" * (span.end - span.start)
    return [sorted(level) for level in found]
