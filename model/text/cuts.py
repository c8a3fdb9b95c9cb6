"""Where a project's spans begin or end inside words: before a particle, after a prefix, or within a compound.

Korean is cut into its syllables, as Chinese always is. An alphabet has too many letters for that, so its words are cut
only at the affixes and the stems that the annotations have shown.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import IntEnum, auto
from functools import partial
from typing import NamedTuple

import regex
from pydantic import BaseModel, field_serializer

from .. import constants
from .spans import Document
from .tokens import Token, is_inside_a_word, letters_after, letters_before, split_words, tokenize, trim

_SYLLABLE = regex.compile(r"(?=\p{Hangul})\X")


class _Script(IntEnum):
    KOREAN = auto()
    CASELESS = auto()  # such as Arabic and Hebrew
    CASED = auto()


class Affixes(NamedTuple):
    """The letters that a range leaves of its first word, and of its last."""

    prefix: str
    ending: str

    @classmethod
    def of(cls, text: str, start: int, end: int) -> "Affixes":
        prefix = letters_before(text, start) if is_inside_a_word(text, start) else ""
        return cls(prefix.lower(), letters_after(text, end).lower() if is_inside_a_word(text, end) else "")


class Marked(NamedTuple):
    """A range that has a label."""

    text: str
    start: int
    end: int
    affixes: Affixes
    script: _Script

    @classmethod
    def of(cls, text: str, start: int, end: int) -> "Marked":
        affixes = Affixes.of(text, start, end)
        letters = affixes.prefix + text[start:end] + affixes.ending
        script = _Script.CASED if letters.lower() != letters.upper() else _Script.CASELESS
        return cls(text, start, end, affixes, _Script.KOREAN if _SYLLABLE.search(letters) else script)


class Cuts(BaseModel, frozen=True):
    """Where a model cuts words. Parts of words are kept as hashes, so that a model folder spells out no name."""

    syllables: bool = False
    heads: frozenset[int] = frozenset()  # a word that begins with one is cut after it
    tails: frozenset[int] = frozenset()  # a word that ends with one is cut before it

    def __bool__(self) -> bool:
        return self.syllables or bool(self.heads or self.tails)

    def tokenize(self, text: str) -> list[Token]:
        return split_words(text, partial(self._inside, text)) if self else tokenize(text)

    def _inside(self, text: str, word: Token) -> Iterator[int]:
        start, end = word
        if self.syllables:
            yield from (edge for match in _SYLLABLE.finditer(text, start, end) for edge in match.span())
        for length in range(1, min(end - start, constants.LONGEST_WORD_PART + 1)):
            if self.heads and _hash(text[start : start + length]) in self.heads:
                yield start + length
            if self.tails and _hash(text[end - length : end]) in self.tails:
                yield end - length

    @field_serializer("heads", "tails")
    def _in_order(self, hashes: frozenset[int]) -> list[int]:
        return sorted(hashes)


NO_CUTS = Cuts()


def marked_in(document: Document) -> list[Marked]:
    text = document.text
    ranges = {trim(text, span.start, span.end) for span in document.spans if 0 <= span.start < span.end <= len(text)}
    return [Marked.of(text, start, end) for start, end in ranges if start < end]


def cuts_words(marks: Iterable[Marked]) -> bool:
    """Whether cuts would be learned from them."""
    return any(_with_cuts(marks, NO_CUTS))


def learn_cuts(documents: Iterable[Document], known: Cuts = NO_CUTS) -> Cuts:
    """The `known` cuts, and those that the spans need.

    Where spans end inside words, a word is also cut after the last word of any span, as "Berlin" is the stem of
    "Berlinreise". The same holds for their starts.
    """
    syllables, heads, tails = known.syllables, set[str](), set[str]()
    for script, marks in _with_cuts((each for document in documents for each in marked_in(document)), known):
        if script is _Script.KOREAN:
            syllables = True
            continue
        prefixes, endings = ({*side} - {""} for side in zip(*(each.affixes for each in marks), strict=True))
        heads |= prefixes | _stems(letters_before(each.text, each.end) for each in marks if endings)
        tails |= endings | _stems(letters_after(each.text, each.start) for each in marks if prefixes)
    return Cuts(
        syllables=syllables, heads=known.heads.union(map(_hash, heads)), tails=known.tails.union(map(_hash, tails))
    )


def _with_cuts(marks: Iterable[Marked], known: Cuts) -> Iterator[tuple[_Script, set[Marked]]]:
    """The marks of each script in which too many lie inside words to be slips of the mouse."""
    by_script = defaultdict(set)
    for each in marks:
        by_script[each.script].add(each)
    for script, own in by_script.items():
        fewest = constants.SPANS_TO_CUT if script is _Script.CASED and not (known.heads or known.tails) else 1
        if sum(any(each.affixes) for each in own) >= max(fewest, constants.SHARE_TO_CUT * len(own)):
            yield script, own


def _stems(words: Iterable[str]) -> set[str]:
    return {word for word in words if len(word) >= constants.SHORTEST_STEM}


def _hash(letters: str) -> int:
    """Saved models depend on it."""
    return zlib.crc32(letters.lower().encode())
