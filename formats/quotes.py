"""Checking offsets against the words that a file quotes beside them."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from unicodedata import normalize

from ..backend.labelstudio.utf16 import from_units
from ..model.text import Span
from ..model.text.tokens import is_inside_a_word
from .entries import Place

has_pairs = re.compile("[\U00010000-\U0010ffff]").search  # of UTF-16 units, as an emoji has

_is_hangul = re.compile("[\uac00-\ud7a3]").match


class Quote(NamedTuple):
    start: int
    end: int
    words: str  # empty if the file quotes none

    def fits(self, text: str) -> bool:
        return _words(text[self.start : self.end]) == _words(self.words)

    def resembles(self, text: str) -> bool:
        """Whether it fits but for signs, spaces and letter case, which tools drop from a quote."""
        return self.fits(text) or _letters(text[self.start : self.end]) == _letters(self.words) != ""

    def overlaps(self, text: str) -> bool:
        """Whether the words are at least partly there. Label Studio may widen a selection, and not its quote."""
        around = text[max(0, self.start - len(self.words) + 1) : self.end + len(self.words) - 1]
        return bool(self.words.strip()) and " ".join(_words(self.words)) in " ".join(_words(around))

    def in_code_points(self, text: str) -> "Quote":
        """The same, if its offsets count UTF-16 units, as JavaScript and Java do."""
        return Quote(from_units(text, self.start), from_units(text, self.end), self.words)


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


def checked_spans(place: Place, text: str, marks: Sequence[tuple[Quote, str]], cure: str) -> tuple[str, list[Span]]:
    """The text as it was labelled, and a span for each quote and label. `cure` is for offsets that miss their words."""
    text, quotes = as_labelled(text, [quote for quote, _ in marks])
    spans = []
    for quote, (_, label) in zip(quotes, marks, strict=True):
        start, end, words = quote
        if not 0 <= start <= end:
            raise place.error(f"span {start}-{end} {'is outside the text' if start < 0 else 'ends before it starts'}")
        if end > len(text):
            raise place.error(f"span {start}-{end} ends past the text ({len(text)} characters)")
        if not (meant := _meant(quote, text)):
            raise place.error(f"span {start}-{end} is {text[start:end]!r:.60}, not {words!r:.60}; {cure}")
        spans.append(Span(meant.start, meant.end, label))
    return text, spans


def _meant(quote: Quote, text: str) -> Quote | None:
    """Offsets that are a little off give way to the words. Those that widen the quote to whole words stand."""
    start, end, words = quote
    if not words.strip() or quote.resembles(text) or (words in text[start:end] and is_whole_words(quote, text)):
        return quote
    found = text.find(words, max(0, start - len(words) + 1), max(end, start + 1) + len(words) - 1)
    return Quote(found, found + len(words), words) if found >= 0 else None


def _in_code_points(text: str, quotes: Sequence[Quote]) -> list[Quote]:
    """In the unit that most quotes fit, but for those that only fit the other."""
    if not has_pairs(text):
        return list(quotes)
    readings = list(quotes), [quote.in_code_points(text) for quote in quotes]
    likelier, other = sorted(readings, key=lambda each: -_fitting(text, each))
    return [max(pair, key=lambda quote: _fitting(text, [quote])) for pair in zip(likelier, other, strict=True)]


def _fitting(text: str, quotes: Sequence[Quote]) -> int:
    return sum(quote.end <= len(text) and quote.fits(text) for quote in quotes if quote.words)


def is_whole_words(quote: Quote, text: str) -> bool:
    words = text[quote.start : quote.end]
    if not 0 <= quote.start < quote.end <= len(text) or words != words.strip():
        return False
    return not (_cuts_a_word(text, quote.start) or _cuts_a_word(text, quote.end))


def _cuts_a_word(text: str, edge: int) -> bool:
    """Korean joins particles to a name, and they are not marked with it."""
    in_a_number = 0 < edge < len(text) and text[edge - 1 : edge + 1].isdecimal()
    return in_a_number or (is_inside_a_word(text, edge) and not _is_hangul(text, edge))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, normalize("NFC", text).casefold()))


def _words(text: str) -> list[str]:
    """Label Studio quotes a line break as a backslash and an n, and brat as a space."""
    return normalize("NFC", text).replace("\\n", " ").replace("\\r", " ").split()
