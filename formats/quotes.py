"""Checking offsets against the words that a file quotes beside them."""

from collections.abc import Sequence
from typing import NamedTuple
from unicodedata import normalize


class Quote(NamedTuple):
    start: int
    end: int
    words: str

    def fits(self, text: str) -> bool:
        return _words(text[self.start : self.end]) == _words(self.words)


def as_labelled(text: str, quotes: Sequence[Quote], had_bom: bool = False) -> str:
    """The form of the text that most quotes fit. Saving can change line breaks and accents, and so shift offsets."""
    if all(quote.fits(text) for quote in quotes):
        return text
    plain = text.replace("\r\n", "\n")
    forms = [text, plain, plain.replace("\n", "\r\n")]
    forms += [normalize("NFC", form) for form in forms]
    if had_bom:  # which some tools count
        forms += ["\ufeff" + form for form in forms]
    return max(forms, key=lambda form: sum(quote.fits(form) for quote in quotes))


def _words(text: str) -> list[str]:
    """Label Studio quotes a line break as a backslash and an n, and brat as a space."""
    return normalize("NFC", text).replace("\\n", " ").replace("\\r", " ").split()
