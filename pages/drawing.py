"""The geometry of the pages' pictures: texts with their spans, and the learning curve."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from ..backend.labelstudio.colours import colours_in
from ..backend.labelstudio.labels import Label
from ..backend.labelstudio.results import PATH_SEPARATOR
from ..backend.projects.status import VersionStatus
from ..model.cache import digest
from ..model.text import Span
from ..model.text.direction import direction

_ROWS = 4  # as in the style sheet
_LEFT, _RIGHT, _TOP, _BOTTOM = 40, 440, 10, 150  # the curve's frame, as in the template
_LONGEST_PLACE = 1000  # characters that are shown of it
_LONGEST_WORD = 20  # that an excerpt does not cut
_GOLDEN_ANGLE = 137.5  # degrees between the hues of labels that have no colour, which keeps any number apart


def colour_class(label: str) -> str:
    return f"c{digest(ascii(label))[:8]}"


def style_sheet(labels: Mapping[str, Label], config: str) -> str:
    own = colours_in(config)
    given = (own.get((each.tag, each.value.rpartition(PATH_SEPARATOR)[2])) for each in labels.values())
    colours = (colour or f"hsl({215 + _GOLDEN_ANGLE * at} 65% 50%)" for at, colour in enumerate(given))
    rules = (f".{colour_class(name)} {{ --colour: {colour} }}" for name, colour in zip(labels, colours, strict=True))
    return "\n".join(rules)


class Bar(NamedTuple):
    """A span's underline."""

    span: Span
    row: int  # from the text downward


class Piece(NamedTuple):
    """The text between two edges. As inline pieces, the browser orders and breaks them as plain text."""

    words: str
    bars: list[Bar]
    is_the_place: bool
    ending: list[Span]  # here, inner ones first


class Excerpt(NamedTuple):
    direction: str
    pieces: list[Piece]


def excerpt(text: str, spans: Iterable[Span], place: tuple[int, int] = (0, 0), margin: int | None = None) -> Excerpt:
    """So many characters on either side of a place, or the whole text."""
    first, stop = (0, len(text)) if margin is None else _around(text, place, margin)
    bars = _bars(span for span in spans if span.start < stop and first < span.end)
    edges = (*place, *(edge for bar in bars for edge in (bar.span.start, bar.span.end)))
    pieces = [
        Piece(
            text[a:b],
            [bar for bar in bars if bar.span.start <= a < bar.span.end],
            place[0] <= a < place[1],
            [bar.span for bar in bars if bar.span.end == b],
        )
        for a, b in pairwise(sorted({first, stop, *(edge for edge in edges if first < edge < stop)}))
    ]
    more = [Piece("…", [], False, [])]
    return Excerpt(direction(text[max(first - 200, 0) :]), more * bool(first) + pieces + more * (stop < len(text)))


def _around(text: str, place: tuple[int, int], margin: int) -> tuple[int, int]:
    first, stop = max(place[0] - margin, 0), min(place[1], place[0] + _LONGEST_PLACE) + margin
    before, after = text.rfind(" ", max(first - _LONGEST_WORD, 0), first), text.find(" ", stop, stop + _LONGEST_WORD)
    first = 0 if first <= _LONGEST_WORD else before + 1 or first
    return first, len(text) if stop + _LONGEST_WORD >= len(text) else max(after, stop)


def _bars(spans: Iterable[Span]) -> list[Bar]:
    """Give each span a row below the words, inner ones first. Unlike boxes in boxes, rows can also cross."""
    placed: list[Bar] = []
    for span in sorted(spans, key=lambda span: (span.end - span.start, span)):
        row = max((bar.row + 1 for bar in placed if bar.span.start < span.end and span.start < bar.span.end), default=0)
        placed.append(Bar(span, min(row, _ROWS - 1)))
    return placed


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
