"""The trained part of a model. Windows are packed end to end, with no padding."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ..presets import Preset
from .attention import AttentionDecoder
from .ends import EndPairs
from .glorot import start_from_glorot
from .packing import Packing
from .recurrent import BasicDecoder, FullDecoder
from .words import WordReader

Decoder = AttentionDecoder | BasicDecoder | FullDecoder
"""From (tokens, width) to the tokens in their context, and for each layer the span that starts at each token."""

_DECODERS: dict[str, type[Decoder]] = {"attention": AttentionDecoder, "basic": BasicDecoder, "full": FullDecoder}
_RARE = -3.0  # the logit at which a token's chance of being an edge starts


class Pyramid(nn.Module):
    """From the frozen encoders' vectors to the logits of every span of up to `depth` tokens."""

    def __init__(self, preset: Preset, word_width: int, model_width: int, classes: int) -> None:
        super().__init__()
        self.words = WordReader(preset, word_width, model_width)
        self.decoder = _DECODERS[preset.decoder](preset)
        self.classify = nn.Linear(self.decoder.width, classes)
        # Neither of these is in the papers.
        self.end_pairs = EndPairs(self.decoder.word_width, preset.depth, classes) if preset.end_pairs else None
        self.edges = nn.Linear(self.decoder.word_width, 3 * classes) if preset.edge_loss else None
        if preset.initial_weights == "glorot":
            start_from_glorot(self)

    def forward(self, vectors: Tensor, words: Sequence[str], lengths: list[int]) -> tuple[Tensor, Tensor | None]:
        """The spans' logits, and those of `Example.edges` while training with an edge loss.

        The first are (tokens, depth, classes), by first token and length less one. Those past a window mean nothing.
        """
        packing = Packing.of(lengths, vectors.device)
        tokens, layers = self.decoder(self.words(vectors, words, packing), packing)
        logits = self.classify(torch.stack(layers, 1))  # Wang et al., Eq. 9; Cui and Joe, Eq. 4
        if self.end_pairs is not None:
            logits = logits + self.end_pairs(tokens)
        return logits, self.edges(tokens) + _RARE if self.edges is not None and self.training else None

    @torch.no_grad()
    def inherit(self, older: "Pyramid") -> None:
        """Take over the weights of a network that has the same classes, or only the first of them."""
        classes, known = self.classify.out_features, older.classify.out_features
        for ours, theirs in zip(self.state_dict().values(), older.state_dict().values(), strict=True):
            if ours.shape == theirs.shape:
                ours.copy_(theirs)
            else:
                ours.unflatten(0, (-1, classes))[:, :known] = theirs.unflatten(0, (-1, known))
