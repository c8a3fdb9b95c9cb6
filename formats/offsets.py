"""Telling how a file counts its offsets. If it quotes no words, the count that makes whole words is taken."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from .entries import Place
from .quotes import Quote, has_pairs, is_whole_words

Marked = tuple[Place, str, Sequence[Quote]]  # a text and the ranges of its spans

BY_OFFSETS = "mend it, or say --format offsets to go by the offsets alone"

_DOUBTFUL = 0.25  # another count is in question if it mends more than this share of the spans that it moves,
_CLEAR = 0.9  # and is taken if this share of them are then whole words. People do mark a part of a word now and then


class Counting(NamedTuple):
    in_utf16: bool = False
    is_inclusive: bool = False

    @property
    def name(self) -> str:
        """For `--format`."""
        return "offsets" + ("-utf-16" if self.in_utf16 else "") + ("-inclusive" if self.is_inclusive else "")

    def converted(self, text: str, quote: Quote) -> Quote:
        """In code points, end exclusive, and without its words."""
        quote = Quote(quote.start, quote.end + self.is_inclusive, "")
        return quote.in_code_points(text) if self.in_utf16 and has_pairs(text) else quote


OURS = Counting()
COUNTINGS = {each.name: each for each in (OURS, Counting(True), Counting(False, True), Counting(True, True))}


def in_our_count(texts: Sequence[Marked], format_: str | None, is_ours: bool = False) -> list[Sequence[Quote]]:
    """Each text's ranges. Those of a text with quotes are left to `quotes.py`, unless `format_` names the count."""
    if named := COUNTINGS.get(format_ or ""):
        return [[named.converted(text, quote) for quote in quotes] for _, text, quotes in texts]
    counting = counting_of(texts, is_ours)
    return [
        quotes if _are_quoted(quotes) else [counting.converted(text, quote) for quote in quotes]
        for _, text, quotes in texts
    ]


def counting_of(texts: Iterable[Marked], is_ours: bool) -> Counting:
    """`is_ours` says that the file has our keys, whose ends are exclusive unless much speaks against that.

    The `texts` are gone through several times.
    """

    def spans() -> Iterator[tuple[Place, str, Quote]]:
        return ((place, text, quote) for place, text, quotes in texts if not _are_quoted(quotes) for quote in quotes)

    def whole_words(counting: Counting) -> int:
        return sum(is_whole_words(counting.converted(text, quote), text) for _, text, quote in spans())

    if all(is_whole_words(quote, text) for _, text, quote in spans()):
        return OURS
    best, moved, whole = max(COUNTINGS.values(), key=whole_words), 0, 0
    mended, first = Counter[str](), None  # by their last letter
    for place, text, old in spans():
        if (new := best.converted(text, old)) != old:
            moved, whole = moved + 1, whole + is_whole_words(new, text)
            if is_whole_words(new, text) and not is_whole_words(old, text):
                mended[text[new.end - 1]] += 1
                first = first or (place, text, old, new)
    # The same letter after each span may be an ending that was left out on purpose, as the s of a plural is.
    may_be_an_ending = best.is_inclusive and len(mended) == 1
    if not first or mended.total() <= _DOUBTFUL * moved or (may_be_an_ending and is_ours):
        return OURS
    if whole >= _CLEAR * moved and not may_be_an_ending:
        return best
    place, text, old, new = first
    cause = "the ends include the last character" if best.is_inclusive else "the offsets count UTF-16 units"
    doubt = f"span {old.start}-{old.end} is {text[old.start : old.end]!r:.60}, or {text[new.start : new.end]!r:.60}"
    raise place.error(f"{doubt} if {cause}; say --format {OURS.name} for the first, or --format {best.name}")


def _are_quoted(quotes: Sequence[Quote]) -> bool:
    return any(quote.words for quote in quotes)
