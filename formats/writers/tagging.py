"""Texts as tokens, with a BIO tag for each token at each nesting level."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple, Self

from ...model.text import Document, Span, Token, tokenize, trim
from ..entries import Entry, Report
from .levels import levels

_WORD = re.compile(r"[^\s\x00-\x1f\x7f-\x9f]+")
_STRAY_SPANS = 0.01  # the share of spans that may begin or end inside a word, in texts that are already tokenised


class Tagged(NamedTuple):
    words: list[str]
    levels: list[list[str]]  # outermost first; each has a tag for each word


class Tagging(NamedTuple):
    """What all texts of a corpus have in common."""

    depth: int  # as many levels as the deepest needs
    as_given: bool  # whether they are tokenised already
    names: Mapping[str, str]  # for labels that are to be renamed
    unsafe: re.Pattern[str] | None  # no word begins as this does

    @classmethod
    def of(
        cls, entries: Iterable[Entry], names: Mapping[str, str] | None = None, unsafe: re.Pattern[str] | None = None
    ) -> Self:
        """In running text, many a span is followed by a comma or a full stop."""
        depth, spans, joined = 1, 0, 0
        for document in (entry.document for entry in entries):
            depth, spans = max(depth, len(levels(document.spans))), spans + len(document.spans)
            joined += sum(_is_joined(span, document.text) for span in document.spans)
        return cls(depth, joined < _STRAY_SPANS * spans, names or {}, unsafe)

    def tokens(self, document: Document) -> list[Token]:
        return list(_tokens(document, self.as_given, self.unsafe))

    def tagged(self, document: Document) -> Tagged:
        tokens = self.tokens(document)
        starts, tags = [token.start for token in tokens], [["O"] * len(tokens) for _ in range(self.depth)]
        for row, layer in zip(tags, levels(document.spans), strict=False):
            for span in layer:
                first, stop = bisect_left(starts, span.start), bisect_left(starts, span.end)
                label = self.names.get(span.label, span.label)
                row[first:stop] = [f"B-{label}", *[f"I-{label}"] * (stop - first - 1)]
        return Tagged([document.text[start:end] for start, end in tokens], tags)


def token_ends(spans: Sequence[Span], tokens: Sequence[Token], before: int = 0) -> dict[Span, tuple[int, int]]:
    """Each span's first and last token, if so many come `before` these."""
    starts = [token.start for token in tokens]
    return {
        span: (before + bisect_left(starts, span.start), before + bisect_left(starts, span.end) - 1) for span in spans
    }


def count_respaced(entry: Entry, words: Sequence[str], report: Report) -> None:
    """For a format that holds the words, and not the text."""
    if not words:
        report.count(entry.place, "text", "left out: blank")
    elif " ".join(words) != entry.record["text"]:
        report.count(entry.place, "text", "written as tokens, without the original spacing")


def _is_joined(span: Span, text: str) -> bool:
    return bool(text[span.start - 1 : span.start].strip() or text[span.end : span.end + 1].strip())


def _tokens(document: Document, as_given: bool, unsafe: re.Pattern[str] | None) -> Iterator[Token]:
    """Cut at white space, at each end of a span and, unless `as_given`, where the model would."""
    text = document.text
    cuts = {edge for span in document.spans for edge in (span.start, span.end)}
    cuts |= {edge for word in _WORD.finditer(text) for edge in word.span()}
    cuts |= set() if as_given else {edge for token in tokenize(text) for edge in token}
    for left, right in pairwise(sorted(cuts)):
        start, end = trim(text, left, right)
        if unsafe and unsafe.match(text[start:end]):
            yield from (Token(start + each.start, start + each.end) for each in tokenize(text[start:end]))
        elif start < end:
            yield Token(start, end)
