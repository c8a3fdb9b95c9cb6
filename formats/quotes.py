"""Checking offsets against the words that a file quotes beside them."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from unicodedata import normalize

from ..model.text import Span
from .entries import Place, Report

_UTF16 = 'if offsets count UTF-16 units, give each span its words as "text"'
_has_pairs = re.compile("[\U00010000-\U0010ffff]").search  # of UTF-16 units, as an emoji has


class Quote(NamedTuple):
    start: int
    end: int
    words: str  # empty if the file quotes none

    def fits(self, text: str) -> bool:
        return _words(text[self.start : self.end]) == _words(self.words)

    def overlaps(self, text: str) -> bool:
        """Whether the words are at least partly there. Label Studio may widen a selection, and not its quote."""
        around = text[max(0, self.start - len(self.words) + 1) : self.end + len(self.words) - 1]
        return bool(self.words.strip()) and " ".join(_words(self.words)) in " ".join(_words(around))

    def in_code_points(self, text: str) -> "Quote":
        """The same, if its offsets count UTF-16 units, as JavaScript and Java do."""
        return Quote(from_utf16(text, self.start), from_utf16(text, self.end), self.words)


def from_utf16(text: str, offset: int) -> int:
    """An offset outside the text stays outside it."""
    units = text[: max(0, offset)].encode("utf-16-le", "surrogatepass")[: 2 * max(0, offset)]
    return len(units.decode("utf-16-le", "surrogatepass")) + offset - len(units) // 2


def as_labelled(text: str, quotes: Sequence[Quote], had_bom: bool = False) -> tuple[str, list[Quote]]:
    """The form of the text that most quotes fit, and the quotes with their offsets in its code points.

    Saving can change line breaks and accents, and so shift offsets.
    """
    if _fitting(text, quotes) == sum(bool(quote.words) for quote in quotes):
        return text, list(quotes)
    plain = text.replace("\r\n", "\n")
    forms = [text, plain, plain.replace("\n", "\r\n")]
    forms += [normalize("NFC", form) for form in forms]
    if had_bom:  # which some tools count
        forms += ["\ufeff" + form for form in forms]
    readings = ((form, _in_code_points(form, quotes)) for form in dict.fromkeys(forms))
    return max(readings, key=lambda reading: _fitting(*reading))


def checked_spans(
    place: Place, text: str, marks: Sequence[tuple[Quote, str]], report: Report
) -> tuple[str, list[Span]]:
    """The text as it was labelled, and a span for each quote and label."""
    text, quotes = as_labelled(text, [quote for quote, _ in marks])
    for start, end, words in quotes:
        if not 0 <= start <= end:
            raise place.error(f"span {start}-{end} {'is outside the text' if start < 0 else 'ends before it starts'}")
        if end > len(text):
            doubt = "; " + _UTF16 if from_utf16(text, end) <= len(text) else ""
            raise place.error(f"span {start}-{end} ends past the text ({len(text)} characters){doubt}")
        if words and not Quote(start, end, words).fits(text):
            report.count_label(place, "span", "read by offsets, though the quoted text differs")
    if _has_pairs(text) and not any(quote.words for quote in quotes):
        converted = [quote.in_code_points(text) for quote in quotes]
        if sum(is_whole_words(quote, text) for quote in converted) > sum(
            is_whole_words(quote, text) for quote in quotes
        ):
            report.count_label(place, "text", f"read with spans that cut words: {_UTF16}")
    return text, [Span(quote.start, quote.end, label) for quote, (_, label) in zip(quotes, marks, strict=True)]


def _in_code_points(text: str, quotes: Sequence[Quote]) -> list[Quote]:
    """In the unit that most quotes fit, but for those that only fit the other."""
    if not _has_pairs(text):
        return list(quotes)
    readings = list(quotes), [quote.in_code_points(text) for quote in quotes]
    likelier, other = sorted(readings, key=lambda each: -_fitting(text, each))
    return [max(pair, key=lambda quote: _fitting(text, [quote])) for pair in zip(likelier, other, strict=True)]


def _fitting(text: str, quotes: Sequence[Quote]) -> int:
    return sum(quote.end <= len(text) and quote.fits(text) for quote in quotes if quote.words)


def is_whole_words(quote: Quote, text: str) -> bool:
    words = text[quote.start : quote.end]
    cuts = (len(pair := text[edge - 1 : edge + 1]) == 2 and pair.isalnum() for edge in (quote.start, quote.end) if edge)
    return words == words.strip() and not any(cuts)


def _words(text: str) -> list[str]:
    """Label Studio quotes a line break as a backslash and an n, and brat as a space."""
    return normalize("NFC", text).replace("\\n", " ").replace("\\r", " ").split()
