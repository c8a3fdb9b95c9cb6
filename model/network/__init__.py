"""The trained part of a model. Windows are packed end to end, with no padding."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..presets import Preset
from .attention import AttentionDecoder
from .packing import Packing
from .recurrent import BasicDecoder, FullDecoder
from .words import WordReader

Decoder = AttentionDecoder | BasicDecoder | FullDecoder
"""Turns (tokens, width) into one (tokens, its own width) tensor for each layer: the spans that start at each token."""

_DECODERS: dict[str, type[Decoder]] = {"attention": AttentionDecoder, "basic": BasicDecoder, "full": FullDecoder}
_RARE = -3.0  # the logit at which a token's chance of being an edge starts


class EndPairs(nn.Module):
    """Scores a span by the product of its first and its last token, which lets the two ends agree on a label."""

    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.project = nn.Linear(width, 2 * width)
        self.classify = nn.Linear(width, classes)

    def forward(self, words: Tensor, depth: int) -> Tensor:
        # (tokens, width) -> (tokens, depth, classes)
        first, last = self.project(words).chunk(2, -1)
        last = functional.pad(last, (0, 0, 0, depth - 1))
        return self.classify(first[:, None] * last.unfold(0, depth, 1).transpose(1, 2))


class Pyramid(nn.Module):
    """From the frozen encoders' vectors to the logits of every span of up to `depth` tokens."""

    def __init__(self, preset: Preset, word_width: int, model_width: int, classes: int) -> None:
        super().__init__()
        self.words = WordReader(preset, word_width, model_width)
        self.decoder = _DECODERS[preset.decoder](preset)
        self.classify = nn.Linear(self.decoder.width, classes)
        # Neither of these is in the papers.
        self.end_pairs = EndPairs(self.decoder.width, classes) if preset.end_pairs else None
        self.edges = nn.Linear(self.decoder.width, 3 * classes) if preset.edge_loss else None

    def forward(self, vectors: Tensor, words: Sequence[str], lengths: list[int]) -> tuple[Tensor, Tensor | None]:
        """The spans' logits, and those of `Example.edges` while training with an edge loss.

        The first are (tokens, depth, classes), by first token and length less one. Those past a window mean nothing.
        """
        packing = Packing.of(lengths, vectors.device)
        layers = self.decoder(self.words(vectors, words, packing), packing)
        logits = self.classify(torch.stack(layers, 1))  # Wang et al., Eq. 9; Cui and Joe, Eq. 4
        if self.end_pairs is not None:
            logits = logits + self.end_pairs(layers[0], len(layers))
        return logits, self.edges(layers[0]) + _RARE if self.edges is not None and self.training else None
