"""Texts as tokens, with a BIO tag for each token at each nesting level."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from ...model.text import Document, Token, tokenize, trim
from .levels import levels

_WORD = re.compile(r"[^\s\x00-\x1f\x7f-\x9f]+")
_STRAY_SPANS = 0.01  # the share of spans that may begin or end inside a word, in texts that are already tokenised


class Tagged(NamedTuple):
    words: list[str]
    levels: list[list[str]]  # outermost first; each has a tag for each word


def tagged(
    documents: Sequence[Document], names: Mapping[str, str], unsafe: re.Pattern[str] | None = None
) -> list[Tagged]:
    """All get as many levels as the deepest needs. `names` renames labels, and no word begins as `unsafe` does."""
    layered = [levels(document.spans) for document in documents]
    depth, found = max([1, *map(len, layered)]), []
    for document, layers, tokens in zip(documents, layered, tokens_of(documents, unsafe), strict=True):
        starts, tags = [token.start for token in tokens], [["O"] * len(tokens) for _ in range(depth)]
        for row, layer in zip(tags, layers, strict=False):
            for span in layer:
                first, stop = bisect_left(starts, span.start), bisect_left(starts, span.end)
                label = names.get(span.label, span.label)
                row[first:stop] = [f"B-{label}", *[f"I-{label}"] * (stop - first - 1)]
        found.append(Tagged([document.text[start:end] for start, end in tokens], tags))
    return found


def tokens_of(documents: Sequence[Document], unsafe: re.Pattern[str] | None = None) -> list[list[Token]]:
    as_given = _are_tokenised(documents)
    return [list(_tokens(document, as_given, unsafe)) for document in documents]


def _are_tokenised(documents: Iterable[Document]) -> bool:
    """In running text, many a span is followed by a comma or a full stop."""
    joined = [
        bool(each.text[span.start - 1 : span.start].strip() or each.text[span.end : span.end + 1].strip())
        for each in documents
        for span in each.spans
    ]
    return sum(joined) < _STRAY_SPANS * len(joined)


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
