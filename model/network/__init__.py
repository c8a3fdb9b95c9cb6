"""The trained part of a model. Windows are packed end to end, with no padding."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ..presets import Preset
from .attention import AttentionDecoder
from .recurrent import BasicDecoder, FullDecoder
from .words import WordReader

Decoder = AttentionDecoder | BasicDecoder | FullDecoder
"""Turns (tokens, width) into one (tokens, its own width) tensor for each layer: the spans that start at each token."""

_DECODERS: dict[str, type[Decoder]] = {"attention": AttentionDecoder, "basic": BasicDecoder, "full": FullDecoder}


class Pyramid(nn.Module):
    """From the frozen encoders' vectors to the logits of every span of up to `depth` tokens."""

    def __init__(self, preset: Preset, word_width: int, model_width: int, classes: int) -> None:
        super().__init__()
        self.words = WordReader(preset, word_width, model_width)
        self.decoder = _DECODERS[preset.decoder](preset)
        self.classify = nn.Linear(self.decoder.width, classes)

    def forward(self, vectors: Tensor, words: Sequence[str], lengths: list[int]) -> Tensor:
        """(tokens, depth, classes), by a span's first token and length less one. Those past a window mean nothing."""
        layers = self.decoder(self.words(vectors, words, lengths), lengths)
        return self.classify(torch.stack(layers, 1))  # Wang et al., Eq. 9; Cui and Joe, Eq. 4
