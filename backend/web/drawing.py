"""The geometry of the status page's two pictures."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ...model.text import Span
from ..projects.status import VersionStatus

_COLOURS, _ROWS = 8, 4  # as in the style sheet
_LEFT, _RIGHT, _TOP, _BOTTOM = 40, 440, 10, 150  # the curve's frame, as in the template


class Bar(NamedTuple):
    """A span's underline."""

    span: Span
    row: int  # from the text downward
    colour: int


def bars(spans: Sequence[Span], labels: Sequence[str]) -> list[Bar]:
    """Give each span a row below the words, inner ones first. Unlike boxes in boxes, rows can also cross."""
    placed: list[Bar] = []
    for span in sorted(spans, key=lambda span: (span.end - span.start, span)):
        row = max((bar.row + 1 for bar in placed if bar.span.start < span.end and span.start < bar.span.end), default=0)
        placed.append(Bar(span, min(row, _ROWS - 1), labels.index(span.label) % _COLOURS))
    return sorted(placed)


def pieces(text: str, bars: Sequence[Bar]) -> list[tuple[str, list[Bar]]]:
    """The text, cut at the spans' edges. As inline pieces, the browser orders and breaks them as plain text."""
    cuts = sorted({0, len(text), *(edge for bar in bars for edge in (bar.span.start, bar.span.end))})
    return [(text[a:b], [bar for bar in bars if bar.span.start <= a < bar.span.end]) for a, b in pairwise(cuts)]


class Dot(NamedTuple):
    x: float
    y: float
    low: float  # the ends of its interval
    high: float
    version: VersionStatus


def learning_curve(versions: Sequence[VersionStatus]) -> list[Dot]:
    """F1 on held-out texts against the number of texts learned, oldest first."""
    scored = [(version, version.scores) for version in reversed(versions) if version.scores]
    most = max((version.documents for version, _ in scored), default=0) or 1
    dots = []
    for version, scores in scored:
        heights = scores["f1"], *scores.get("f1_interval", [scores["f1"]] * 2)
        y, low, high = (round(_BOTTOM - (_BOTTOM - _TOP) * f1, 1) for f1 in heights)
        dots.append(Dot(round(_LEFT + (_RIGHT - _LEFT) * version.documents / most, 1), y, low, high, version))
    return dots
