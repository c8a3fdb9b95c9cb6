"""The decoders Pyramid-Basic and Pyramid-Full. Equation numbers are those of Wang et al., ACL 2020.

Each layer has a row for every token: the span that starts there, or zeros if it would run past its window. A
convolution of width two is then a linear map of each row joined to its neighbour.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..presets import Preset
from .dropout import Dropout
from .lstm import BiLSTM
from .packing import Packing


def _norm(preset: Preset) -> nn.Module:
    return nn.LayerNorm(preset.width) if preset.layer_norm else nn.Identity()


class BasicDecoder(nn.Module):
    def __init__(self, preset: Preset) -> None:
        super().__init__()
        self.depth, self.merge = preset.depth, preset.merge
        self.width = self.word_width = preset.width
        self.norm = _norm(preset)
        self.dropout = Dropout(preset.dropout)
        count = 1 if preset.shared_weights else preset.depth
        self.lstms = nn.ModuleList(BiLSTM(preset.width, preset.width) for _ in range(count))
        self.convolution = nn.Linear(2 * preset.width, preset.width) if preset.merge == "convolution" else None

    def forward(self, tokens: Tensor, packing: Packing) -> tuple[Tensor, list[Tensor]]:
        layers: list[Tensor] = []
        for layer in range(self.depth):
            spans = self.shorten(layers[-1]) if layers else tokens
            layers.append(self.read(self.norm(spans), layer, packing))  # Eq. 5
        return layers[0], layers

    def read(self, spans: Tensor, layer: int, packing: Packing) -> Tensor:
        """The decoding LSTM over the rows of a layer that hold a span."""
        states = self.lstms[layer % len(self.lstms)](self.dropout(spans), packing, short_by=layer)
        return self.dropout(states) * (packing.after >= layer)[:, None]

    def shorten(self, left: Tensor) -> Tensor:
        """Merge each span with the next (Eq. 6)."""
        right = functional.pad(left[1:], (0, 0, 0, 1))
        if self.convolution is not None:
            return self.convolution(torch.cat([left, right], -1))
        return (left + right) / 2 if self.merge == "mean" else torch.maximum(left, right)


class FullDecoder(nn.Module):
    """The pyramid, and an inverse one that passes what the higher layers found back down. They share the LSTM."""

    def __init__(self, preset: Preset) -> None:
        super().__init__()
        self.width = self.word_width = 2 * preset.width
        self.upward = BasicDecoder(preset)
        self.norm = _norm(preset)
        self.convolution = nn.Linear(4 * preset.width, preset.width)

    def forward(self, tokens: Tensor, packing: Packing) -> tuple[Tensor, list[Tensor]]:
        _, (*lower, top) = self.upward(tokens, packing)
        highest_layer = (packing.before + packing.after)[:, None]  # a short window's pyramid ends early
        layers = [torch.cat([top, torch.zeros_like(top)], -1)]
        for layer in reversed(range(len(lower))):
            above = layers[0]
            # Eq. 8. The zeros in the rows that hold no span are its padding.
            spans = self.convolution(torch.cat([functional.pad(above[:-1], (0, 0, 1, 0)), above], -1))
            inverse = self.upward.read(self.norm(spans), layer, packing) * (layer < highest_layer)  # Eq. 7
            layers.insert(0, torch.cat([lower[layer], inverse], -1))
        return layers[0], layers
