"""Finding whole-token phrases in a text, and whether they lie inside the spans marked there."""

import copy
import sys
import unicodedata
from array import array
from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from operator import add
from typing import Self
from weakref import WeakValueDictionary

from .. import constants
from .spans import Document, Span
from .tokens import split_words, tokenize, trimmed_spans

Range = tuple[int, int]
"""Token indexes, end exclusive."""

Phrase = str
"""Tokens with `GAP` before, between and after them, so that a search for one string matches whole tokens only."""

GAP = "\0"  # never part of a token

# Apostrophes, quotation marks and hyphens as word processors set them. A soft hyphen is dropped.
_AS_TYPED = str.maketrans("‘’‛′´“”„‟‐‑", "'''''" + '""""' + "--", "\xad")


def plain(text: str) -> str:
    """The spelling by which phrases are compared, which is the same however the text was typeset or composed."""
    return text if text.isascii() else unicodedata.normalize("NFC", text.translate(_AS_TYPED))


class TokenizedText:
    """A text's tokens, and the labels on ranges of them. It is compact, as each project's memory holds many."""

    def __init__(self, text: str, spans: Iterable[Span] = (), by_letter: bool = False) -> None:
        """`by_letter` makes each letter a token, so that a phrase is the same inside any word."""
        self.text, self.by_letter = text, by_letter
        tokens = split_words(text, lambda word: range(*word)) if by_letter else tokenize(text)
        self._starts, self._ends = (array("I", [token[edge] for token in tokens]) for edge in (0, 1))
        self.words = [sys.intern(plain(text[start:end])) for start, end in tokens]
        self.phrase = GAP + "".join(word + GAP for word in self.words)
        self._gaps = array("I", [0, *accumulate(len(word) + 1 for word in self.words)])
        self.marks: dict[Range, set[str]] = {}
        self._marks_at: list[tuple[Range, ...]] = [()] * len(tokens)
        for span in spans:
            if where := self.range_of(span):
                self.mark(where, span.label)

    def unmarked(self) -> Self:
        """A copy that may be marked."""
        text = copy.copy(self)
        text.marks, text._marks_at = {}, [()] * len(self.words)
        return text

    def mark(self, where: Range, label: str) -> None:
        if where not in self.marks:
            for index in range(*where):
                self._marks_at[index] += (where,)
        self.marks.setdefault(where, set()).add(label)

    def range_of(self, span: Span) -> Range | None:
        """None unless the span starts and ends with a token."""
        first, stop = bisect_left(self._starts, span.start), bisect_right(self._ends, span.end)
        return (first, stop) if first < stop and self.offsets((first, stop)) == (span.start, span.end) else None

    def offsets(self, where: Range) -> tuple[int, int]:
        return self._starts[where[0]], self._ends[where[1] - 1]

    def at(self, where: Range) -> Phrase:
        return self.phrase[self._gaps[where[0]] : self._gaps[where[1]] + 1]

    def index_terms(self, where: Range | None = None) -> list[str]:
        """What the text, or a range, is looked up by: its tokens, and each pair of them if they are only letters."""
        words = self.words[slice(*where)] if where else self.words
        return [*words, *map(add, words, words[1:])] if self.by_letter else words

    def find(self, phrase: Phrase) -> Iterator[Range]:
        found = -1
        while (found := self.phrase.find(phrase, found + 1)) >= 0:
            first = bisect_left(self._gaps, found)
            yield first, first + phrase.count(GAP) - 1

    def parent(self, where: Range) -> Range | None:
        """The shortest longer mark that holds this range."""
        around = [mark for mark in self._marks_at[where[0]] if mark != where and mark[1] >= where[1]]
        return min(around, key=lambda mark: mark[1] - mark[0]) if around else None

    def is_part_of_a_word(self, where: Range) -> bool:
        """As "50" is in "50mg". Scripts without spaces or cases have no words to be part of."""
        for edge in self.offsets(where):
            pair = self.text[max(edge - 1, 0) : edge + 1]
            if pair.isalnum() and len(pair) == 2 and pair.lower() != pair.upper():
                return True
        return False


_in_use: WeakValueDictionary[tuple[Document, bool], TokenizedText] = WeakValueDictionary()


def tokenized(document: Document, by_letter: bool = False) -> TokenizedText:
    """A document's tokens and marks. They are shared while anyone holds them, so callers must add no mark."""
    key = document, by_letter
    return _in_use.get(key) or _in_use.setdefault(key, TokenizedText(document.text, trimmed_spans(document), by_letter))


def matches(known: Sequence[str], words: Sequence[str]) -> Iterator[tuple[Range, str]]:
    """Each run of words that, joined, is one of the `known` strings. Those are sorted, so that they serve as a trie."""
    for first in range(len(words)):
        joined = ""
        for last in range(first, min(first + constants.PHRASE_TOKENS, len(words))):
            at = bisect_left(known, joined := joined + words[last])
            if at == len(known) or not known[at].startswith(joined):
                break
            if known[at] == joined:
                yield (first, last + 1), joined


class PhraseSet:
    """Phrases that can all be looked for in one pass over a text. One that was added twice must be removed twice."""

    def __init__(self, like: "PhraseSet | None" = None) -> None:
        """A copy of `like` is cheap, and changing it leaves that one as it is."""
        self._sorted: list[str] = like._sorted.copy() if like else []

    def add(self, phrase: Phrase) -> None:
        insort(self._sorted, phrase.removeprefix(GAP))

    def remove(self, phrase: Phrase) -> None:
        del self._sorted[bisect_left(self._sorted, phrase.removeprefix(GAP))]

    def find(self, text: TokenizedText) -> Iterator[Range]:
        return (where for where, _ in matches(self._sorted, [word + GAP for word in text.words]))
