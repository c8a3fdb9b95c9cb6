"""The geometry of the status page's two pictures."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ...model.text import Span, tokenize
from ..projects.status import VersionStatus

COLOURS = 8  # as in the style sheet
_LEFT, _RIGHT, _TOP, _BOTTOM = 40, 440, 10, 150  # the curve's frame, as in the template


class Bar(NamedTuple):
    """The part of a span's underline that lies below one piece of text."""

    span: Span
    colour: int
    first: bool
    last: bool


class Piece(NamedTuple):
    text: str
    bars: list[Bar | None]  # from the text downward


def underline(text: str, spans: Sequence[Span], labels: Sequence[str]) -> list[Piece]:
    """Give each span a row below the words, inner ones first. Unlike boxes in boxes, rows can also cross."""
    rows: list[list[Span]] = []
    for span in sorted(spans, key=lambda span: (span.end - span.start, span)):
        taken = [n for n, row in enumerate(rows) if any(o.start < span.end and span.start < o.end for o in row)]
        number = max(taken, default=-1) + 1
        rows += [[] for _ in range(number + 1 - len(rows))]
        rows[number].append(span)
    # Cut at the spans' edges, and between the tokens outside them so that lines can break.
    outside = (token.start for token in tokenize(text) if not any(s.start < token.start < s.end for s in spans))
    cuts = sorted({0, len(text), *outside, *(edge for span in spans for edge in (span.start, span.end))})
    pieces = []
    for start, end in pairwise(cuts):
        here = [next((span for span in row if span.start <= start < span.end), None) for row in rows]
        while here and here[-1] is None:
            here.pop()
        bars = [Bar(s, labels.index(s.label) % COLOURS, s.start == start, s.end == end) if s else None for s in here]
        pieces.append(Piece(text[start:end], bars))
    return pieces


class Dot(NamedTuple):
    x: float
    y: float
    version: VersionStatus


def learning_curve(versions: Sequence[VersionStatus]) -> list[Dot]:
    """F1 on held-out texts against the number of texts learned, oldest first."""
    scored = [(version, version.scores["f1"]) for version in reversed(versions) if version.scores]
    most = max((version.documents for version, _ in scored), default=0) or 1
    x, y = (_RIGHT - _LEFT) / most, _BOTTOM - _TOP
    return [Dot(round(_LEFT + x * each.documents, 1), round(_BOTTOM - y * f1, 1), each) for each, f1 in scored]
