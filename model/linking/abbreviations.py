"""The abbreviations that a text defines, as in "myocardial infarction (MI)" (Schwartz and Hearst 2003)."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from ..text.spans import Span

MAX_LETTERS = 10  # of a short form, as in the paper
LOOK_BACK = 300  # characters before the bracket, which hold the paper's 15 words

_BRACKET = re.compile(r"[(（]\s*([^()（）]{2,150}?)\s*(?:[)）]|[;,]\s)")
_CLAUSE_END = re.compile(r"[.;:!?]\s|[()（）\n]")


def abbreviations_in(text: str, spans: Iterable[Span] = ()) -> dict[str, str]:
    """The long form of each short one. The first definition holds.

    A span in brackets just after another span is its other form whatever the letters, as in "myotonic dystrophy (DM)".
    """
    found: dict[str, str] = {}
    for short, long in chain(_by_spans(text, spans), _by_letters(text)):
        found.setdefault(short, long)
    return {short: spelled_out(long, found) for short, long in found.items()}


def spelled_out(phrase: str, abbreviations: dict[str, str]) -> str:
    """A short form is dropped if its long form stands beside it."""
    for short, long in abbreviations.items():
        if short in phrase:
            instead = "" if long.casefold() in phrase.casefold() else long
            phrase = instead.join(re.split(rf"(?<!\w){re.escape(short)}(?!\w)", phrase))
    return phrase


def _by_spans(text: str, spans: Iterable[Span]) -> Iterator[tuple[str, str]]:
    ranges = sorted({(span.start, span.end) for span in spans})
    longest_from, longest_to = dict(ranges), {end: start for start, end in reversed(ranges)}
    for bracket in _BRACKET.finditer(text):
        start, end = bracket.span(1)
        before = bracket.start() - 1 if text[bracket.start() - 1].isspace() else bracket.start()
        if longest_from.get(start) == end and before in longest_to:
            short, long = sorted([bracket[1], text[longest_to[before] : before]], key=len)
            if _is_short_form(short) and _is_in_capitals(short) and not _is_in_capitals(long) and short not in long:
                yield short, long


def _by_letters(text: str) -> Iterator[tuple[str, str]]:
    for bracket in _BRACKET.finditer(text):
        before = _CLAUSE_END.split(text[max(bracket.start() - LOOK_BACK, 0) : bracket.start()])[-1].split()
        for short, words in ((bracket[1], before), ("".join(before[-1:]), bracket[1].split())):
            if _is_short_form(short) and (long := _long_form(short, words)):
                yield short, long


def _is_short_form(short: str) -> bool:
    return 2 <= len(short) <= MAX_LETTERS and len(short.split()) <= 2 and short[0].isalnum() and short != short.lower()


def _is_in_capitals(phrase: str) -> bool:
    """Mostly, as "vWD" is and "Paris" is not."""
    return 2 * sum(map(str.islower, phrase)) < len(phrase)


def _long_form(short: str, words: list[str]) -> str | None:
    """The shortest run of last words that has the short form's letters in order, and starts with its first."""
    long = " ".join(words[-min(len(short) + 5, 2 * len(short)) :])
    letters, at = [letter.lower() for letter in short if letter.isalnum()], len(long)
    while letters and at:
        at -= 1
        if long[at].lower() == letters[-1] and (len(letters) > 1 or at == 0 or not long[at - 1].isalnum()):
            letters.pop()
    long = long[long.rfind(" ", 0, at) + 1 :]
    return long if not letters and len(long) > len(short) and short not in long.split() else None
