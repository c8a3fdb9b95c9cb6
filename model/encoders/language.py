"""Whether the encoders know a project's language. One that does not breaks its common words into small pieces."""

import random
from collections.abc import Sequence

import regex

from .. import constants
from ..presets import load_preset
from . import Encoders
from .base import Encoder

IN_A_PROJECT = '"preset": "{}" in the extra params of the project\'s model in Label Studio'

_PRESET = "multilingual"
_WORD = regex.compile(r"[\p{L}\p{M}]+")
_IDEOGRAPH = regex.compile(r"\p{Han}")
_ENGLISH = regex.compile(
    r"the|of|and|to|with|that|for|was|were|is|are|this|from|by|be|have|has|not|at|it"
    r"|you|your|they|she|what|which|there|would|been|about|again",
    regex.I,
)


def language_advice(texts: Sequence[str], encoders: Encoders, how: str = IN_A_PROJECT) -> str | None:
    """A sentence, if every encoder reads most of the text badly. `how` tells how a preset `{}` is chosen.

    English is never judged, as no preset reads its jargon better. Nor are words with capitals, as any encoder splits
    rare names.
    """
    chosen = random.Random(0).sample(texts, min(len(texts), constants.LANGUAGE_TEXTS))
    sample = [_WORD.findall(text[: constants.LANGUAGE_CHARACTERS]) for text in chosen]
    foreign = [word for words in sample if not _is_english(words) for word in words]
    common = [word for word in foreign if word == word.lower()]
    if 2 * _size(foreign) <= sum(map(_size, sample)) or _size(common) < constants.BYTES_TO_TELL:
        return None
    if not encoders.parts or not all(_reads_badly(part, common) for part in encoders.parts.values()):
        return None
    cure = f'use the preset "{_PRESET}", with {how.format(_PRESET)}'
    if not encoders.parts.keys().isdisjoint(load_preset(_PRESET).encoders):
        cure = "use a preset of your own that names an encoder for that language"
    return f"Most of the text is in a language that the encoder {' and '.join(encoders.parts)} reads badly: {cure}"


def _is_english(words: list[str]) -> bool:
    return sum(1 for word in words if _ENGLISH.fullmatch(word)) >= constants.ENGLISH_SHARE * len(words)


def _reads_badly(encoder: Encoder, words: list[str]) -> bool:
    known = encoder.known_pieces(" ".join(words))
    if known is None:
        return False
    too_small = _size(words) < constants.BYTES_IN_A_PIECE * len(known)
    return too_small or known.count(False) >= constants.UNKNOWN_PIECES * len(known)


def _size(words: list[str]) -> int:
    """In UTF-8, which evens out the scripts. An ideograph counts as four bytes, as it is a piece even in Chinese."""
    letters = "".join(words)
    return len(letters.encode()) + len(_IDEOGRAPH.findall(letters))
