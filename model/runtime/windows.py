"""Texts of any length, encoded and divided into the overlapping windows that the network reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import torch
from torch import Tensor

from ..cache import Cache, digest
from ..encoders import Encoders
from ..encoders.base import Passage
from ..presets import Preset
from ..progress import Progress, silent
from ..text import NO_CUTS, Cuts, Token, segment, tokenize

_CONTEXT = 4


@dataclass(frozen=True)
class Window:
    """One segment with margins. It answers for every span that starts in the segment, wherever that span ends."""

    vectors: Tensor  # (tokens with margins, encoders' width)
    words: list[str]  # the same tokens
    left_margin: int
    segment: range  # token indexes in the text

    def __len__(self) -> int:
        return len(self.vectors)

    @property
    def own(self) -> slice:
        """Where the segment lies in the window."""
        return slice(self.left_margin, self.left_margin + len(self.segment))


@dataclass(frozen=True)
class EncodedText:
    text: str
    tokens: list[Token]
    windows: list[Window]


def encode_texts(
    texts: Sequence[str],
    encoders: Encoders,
    preset: Preset,
    cache: Cache | None,
    progress: Progress = silent,
    cuts: Cuts = NO_CUTS,
) -> list[EncodedText]:
    """Encode each token once. Margins reuse the vectors of the neighbouring segments."""
    layouts = []
    passages = []
    for text in texts:
        tokens, source = cuts.tokenize(text), digest(text)
        is_cut = bool(cuts) and tokens != tokenize(text)
        segments = segment(text, tokens, preset.segment)
        layouts.append((tokens, segments))
        passages += [Passage.of(text, tokens[part.start : part.stop], source, is_cut) for part in segments]
    parts = iter(encoders.encode(passages, cache, progress))
    encoded = []
    for text, (tokens, segments) in zip(texts, layouts, strict=True):
        words = [text[start:end] for start, end in tokens]
        windows = _windows(list(islice(parts, len(segments))), words, segments, preset.depth)
        encoded.append(EncodedText(text, tokens, windows))
    return encoded


def _windows(parts: list[Tensor], words: list[str], segments: list[range], depth: int) -> list[Window]:
    if len(parts) <= 1:
        return [Window(vectors, words, 0, segments[0]) for vectors in parts]
    vectors = torch.cat(parts)
    windows = []
    for part in segments:
        extent = slice(max(0, part.start - _CONTEXT), part.stop + depth - 1 + _CONTEXT)
        windows.append(Window(vectors[extent], words[extent], part.start - extent.start, part))
    return windows
