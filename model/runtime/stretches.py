"""A text with its spans, divided into the stretches in which relations and attributes are looked for."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import torch
from torch import Tensor

from .. import constants
from ..text import Span
from .windows import EncodedText

_CONTEXT = 16  # tokens of the neighbouring segments


class Placed(NamedTuple):
    span: Span
    first: int  # token indexes
    stop: int


@dataclass(frozen=True)
class Stretch:
    """One segment with margins. It answers for the spans that start in the segment, and the pairs that they open."""

    vectors: Tensor  # (tokens, encoders' width)
    words: list[str]
    spans: list[Placed]  # in the order of the text, its own first
    own: int  # how many of them start in the segment
    pairs: list[tuple[int, int]]  # indexes into `spans`, the lower first

    def __len__(self) -> int:
        return len(self.vectors)


def stretches(text: EncodedText, spans: Iterable[Span], may_relate: Callable[[Span, Span], bool]) -> Iterator[Stretch]:
    """A span is paired with only so many of the next, within so many tokens. So the cost grows as the text does."""
    placed = _placed(text, spans)
    if not placed:
        return
    vectors = [window.vectors[window.own] for window in text.windows]
    whole, starts = vectors[0] if len(vectors) == 1 else torch.cat(vectors), [w.segment.start for w in text.windows]
    for number, group in groupby(range(len(placed)), lambda index: bisect_right(starts, placed[index].first) - 1):
        own, segment = list(group), text.windows[number].segment
        pairs = [
            (left - own[0], right - own[0])
            for left in own
            for right in range(left + 1, min(left + 1 + constants.RELATION_SPANS, len(placed)))
            if placed[right].stop - placed[left].first <= constants.RELATION_TOKENS
            and may_relate(placed[left].span, placed[right].span)
        ]
        shown = placed[own[0] : own[0] + max([len(own), *(right + 1 for _, right in pairs)])]
        start, stop = max(0, segment.start - _CONTEXT), max(segment.stop, *(each.stop for each in shown)) + _CONTEXT
        words = [text.text[token.start : token.end] for token in text.tokens[start:stop]]
        moved = [Placed(span, first - start, end - start) for span, first, end in shown]
        yield Stretch(whole[start:stop], words, moved, len(own), pairs)


def _placed(text: EncodedText, spans: Iterable[Span]) -> list[Placed]:
    """On the tokens that each span touches, and of a very long one on the first. Outer spans come first."""
    starts, ends, placed = [token.start for token in text.tokens], [token.end for token in text.tokens], []
    for span in sorted(set(spans), key=lambda span: (span.start, -span.end, span.label)):
        first, stop = bisect_right(ends, span.start), bisect_left(starts, span.end)
        if first < stop:
            placed.append(Placed(span, first, min(stop, first + constants.RELATION_TOKENS)))
    return placed
