"""Raw text to tokens, and a long text to segments of them. Offsets are always those of the untouched text."""

from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import NamedTuple

import regex

from .spans import Detail, Document, Span

# White space, controls, and invisible marks: soft hyphen, zero-width space and joiners, direction marks, BOM.
_BLANK = r"[\s\p{Cc}\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]"
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\u30fc]"
_LETTER, _JOINER = rf"[\p{{L}}--{_UNSPACED}]", r"[\u00ad\u200c\u200d]"
_LETTERS = rf"(?:{_LETTER}\p{{M}}*)+"
_WORD = regex.compile(rf"{_LETTERS}(?:{_JOINER}+{_LETTERS})*", regex.VERSION1)  # with any joiners inside it
_TOKEN = regex.compile(
    rf"{_WORD.pattern}"
    r"|(?:\p{Nd}\p{M}*)+"  # a number, split from letters so that "50" can be found in "50mg"
    rf"|(?!{_BLANK})\X",  # any other single character as a reader sees it: a sign, an emoji, an ideograph
    regex.VERSION1,
)
_IN_A_WORD = regex.compile(rf"(?<={_LETTER}\p{{M}}*{_JOINER}*)(?:{_JOINER}*{_LETTER}|\p{{M}})", regex.VERSION1)
_REST_OF_A_WORD = rf"[{_LETTER}\p{{M}}{_JOINER}]{{0,64}}"
_BACKWARD, _FORWARD = (regex.compile(_REST_OF_A_WORD, regex.VERSION1 | way) for way in (regex.REVERSE, 0))
_is_blank = regex.compile(_BLANK).match
_SENTENCE_END = regex.compile(r"[\r\n\u3002\uff01\uff1f]|\p{Sentence_Terminal}\s+[^\p{Ll}\s]")
_LONE_SURROGATE = regex.compile(r"\p{Cs}")


class Token(NamedTuple):
    start: int
    end: int


def well_formed(text: str) -> str:
    """With U+FFFD for each lone surrogate, which JSON can hold and UTF-8 cannot. No offset moves."""
    return text if text.isascii() else _LONE_SURROGATE.sub("\ufffd", text)


def trim(text: str, start: int, end: int) -> tuple[int, int]:
    """Narrow a range to leave out white space and invisible marks at its edges."""
    while start < end and _is_blank(text, start):
        start += 1
    while start < end and _is_blank(text, end - 1):
        end -= 1
    return start, end


def trimmed_spans(document: Document) -> set[Span]:
    """The document's spans, trimmed, less those that were blank."""
    ranges = ((span, trim(document.text, span.start, span.end)) for span in document.spans)
    return {Span(start, end, span.label, span.score) for span, (start, end) in ranges if start < end}


def trimmed_details(document: Document) -> set[Detail]:
    """The document's details on its trimmed spans, less those of a span that it lacks."""
    if not document.details:
        return set()
    kept = trimmed_spans(document)

    def trimmed(span: Span) -> Span:
        return Span(*trim(document.text, span.start, span.end), span.label, span.score)

    moved = (each.on(*map(trimmed, each.spans)) for each in document.details)
    return {each for each in moved if len(kept.intersection(each.spans)) == len(each.spans)}


def tokenize(text: str) -> list[Token]:
    """Split at white space, at punctuation, and between letters and digits."""
    spans = (match.span() for match in _TOKEN.finditer(text))
    return [*map(Token._make, spans)] if text.isascii() else [Token(*trim(text, *span)) for span in spans]


def split_words(text: str, inside: Callable[[Token], Iterable[int]]) -> list[Token]:
    """The tokens, with each word cut at the offsets that `inside` gives for it."""
    tokens = []
    for token in tokenize(text):
        edges = sorted({*token, *inside(token)}) if _WORD.match(text, token.start, token.start + 1) else token
        pieces = (trim(text, *piece) for piece in pairwise(edges)) if len(edges) > 2 else [token]
        tokens += [Token(start, end) for start, end in pieces if start < end]
    return tokens


def is_inside_a_word(text: str, offset: int) -> bool:
    return _IN_A_WORD.match(text, offset) is not None


def letters_before(text: str, offset: int) -> str:
    """Back to the start of the word, or the nearest 64 of a longer one."""
    return match[0] if (match := _BACKWARD.match(text, 0, offset)) else ""


def letters_after(text: str, offset: int) -> str:
    return match[0] if (match := _FORWARD.match(text, offset)) else ""


def segment(text: str, tokens: list[Token], size: int) -> list[range]:
    """Divide token indexes into runs of at most `size`, cut at the end of a sentence or else at a space if possible."""

    def fitness(cut: int) -> tuple[bool, bool, int]:
        before, after = tokens[cut - 1], tokens[cut]
        ends_sentence = _SENTENCE_END.search(text, before.end - 1, after.start + 1) is not None
        return ends_sentence, before.end < after.start, cut

    segments = []
    start = 0
    while len(tokens) - start > size:
        cut = max(range(start + size // 4 + 1, start + size + 1), key=fitness)
        segments.append(range(start, cut))
        start = cut
    return [*segments, range(start, len(tokens))] if tokens else []
