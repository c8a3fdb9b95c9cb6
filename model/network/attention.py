"""The adjacent-attention decoder. Equation numbers are those of Cui and Joe, Neural Computing and Applications 35."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..presets import Preset
from .dropout import Dropout
from .lstm import BiLSTM
from .packing import Packing

_SHORTCUT = 0.3  # about the size of the LSTM's output


def merge_neighbours(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """Fuse each pair of adjacent spans into the span that covers both (Eq. 9-11)."""
    # (spans, heads, width) -> (spans - 1, heads, width)
    to_right = torch.tanh((query[:-1] * key[1:]).sum(-1, keepdim=True))
    to_left = torch.tanh((query[1:] * key[:-1]).sum(-1, keepdim=True))
    return to_right * value[1:] + to_left * value[:-1]


class AdjacentAttention(nn.Module):
    """One step up the pyramid: from the spans of one length to those a token longer."""

    def __init__(self, preset: Preset) -> None:
        super().__init__()
        width = preset.span_width or preset.width
        self.heads, self.head_and_tail = preset.heads, preset.head_and_tail
        self.norm = nn.LayerNorm(width) if preset.layer_norm else nn.Identity()
        self.query_key_value = nn.Linear(width, 3 * width, bias=False)
        self.activation = nn.ReLU() if preset.attention_relu else nn.Identity()
        self.join_heads = nn.Linear(width, width, bias=False)
        self.feed_forward = nn.Linear(2 * width if preset.head_and_tail else width, width)

    def forward(self, spans: Tensor, heads: Tensor, tails: Tensor) -> Tensor:
        # (spans, width), twice (spans - 1, width / 2) -> (spans - 1, width)
        projected = self.activation(self.query_key_value(self.norm(spans)))  # Eq. 6-8
        query, key, value = projected.unflatten(-1, (3, self.heads, -1)).unbind(1)
        merged = self.join_heads(merge_neighbours(query, key, value).flatten(1))  # Eq. 12
        return torch.relu(self.feed_forward(torch.cat([merged, heads, tails], -1) if self.head_and_tail else merged))


class AttentionDecoder(nn.Module):
    """It has no recurrence above the first layer, so it runs straight over packed windows.

    It therefore also builds spans that run from one window into the next. No real span is built from those.
    """

    def __init__(self, preset: Preset) -> None:
        super().__init__()
        self.depth, self.word_width, self.width = preset.depth, preset.width, preset.span_width or preset.width
        self.dropout, self.token_dropout = Dropout(preset.dropout), Dropout(preset.token_dropout)
        self.context = BiLSTM(preset.width, preset.width)
        # Neither of these is in the paper.
        self.shortcut = nn.Linear(preset.width, preset.width) if preset.shortcut else None
        self.narrow = nn.Linear(preset.width, self.width) if preset.span_width else nn.Identity()
        steps = 1 if preset.shared_weights else preset.depth - 1
        self.steps = nn.ModuleList(AdjacentAttention(preset) for _ in range(steps))

    def forward(self, tokens: Tensor, packing: Packing) -> tuple[Tensor, list[Tensor]]:
        tokens = self.token_dropout(tokens)
        words = self.context(tokens, packing)  # Eq. 3
        if self.shortcut is not None:
            words = words + _SHORTCUT * torch.tanh(self.shortcut(tokens))
        words = self.dropout(words)
        # Filler after the last token, so that every layer has a span starting at every token.
        spans = functional.pad(self.narrow(words), (0, 0, 0, self.depth - 1))
        # Eq. 13 pools neighbouring pairs of [head; tail], which is the same as pooling each and joining the halves.
        pooled = spans.unflatten(-1, (-1, 2)).amax(-1)
        layers = [spans[: len(words)]]
        for layer in range(1, self.depth):
            spans = self.steps[(layer - 1) % len(self.steps)](spans, pooled[:-layer], pooled[layer:])
            layers.append(spans[: len(words)])
        return words, layers
