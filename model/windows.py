"""Texts of any length, encoded and divided into the overlapping windows that the network reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import torch
from torch import Tensor

from .cache import Cache
from .encoder import Encoder, Passage
from .presets import Preset
from .progress import Progress, silent
from .tokens import Token, segment, tokenize

_CONTEXT = 4


@dataclass(frozen=True)
class Window:
    """One segment with margins. It answers for every span that starts in the segment, wherever that span ends."""

    vectors: Tensor  # (tokens with margins, encoder width)
    left_margin: int
    segment: range  # token indexes in the text

    def __len__(self) -> int:
        return len(self.vectors)


@dataclass(frozen=True)
class EncodedText:
    tokens: list[Token]
    windows: list[Window]


def encode_texts(
    texts: Sequence[str], encoder: Encoder, preset: Preset, cache: Cache | None, progress: Progress = silent
) -> list[EncodedText]:
    """Encode each token once. Margins reuse the vectors of the neighbouring segments."""
    layouts = []
    passages = []
    for text in texts:
        tokens = tokenize(text)
        segments = segment(text, tokens, preset.segment)
        layouts.append((tokens, segments))
        passages += [Passage.of(text, tokens[part.start : part.stop]) for part in segments]
    parts = iter(encoder.encode(passages, cache, progress))
    return [
        EncodedText(tokens, _windows(list(islice(parts, len(segments))), segments, preset.depth))
        for tokens, segments in layouts
    ]


def _windows(parts: list[Tensor], segments: list[range], depth: int) -> list[Window]:
    if len(parts) <= 1:
        return [Window(vectors, 0, segments[0]) for vectors in parts]
    vectors = torch.cat(parts)
    windows = []
    for part in segments:
        start = max(0, part.start - _CONTEXT)
        windows.append(Window(vectors[start : part.stop + depth - 1 + _CONTEXT], part.start - start, part))
    return windows
