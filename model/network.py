"""The adjacent-attention pyramid. Equation numbers are those of Cui and Joe, Neural Computing and Applications 35.

Windows are packed end to end, with no padding. The decoder therefore also builds spans that run from one window into
the next; no real span is built from those, and callers ignore them.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .presets import Preset


class BiLSTM(nn.Module):
    """A bidirectional LSTM on packed sequences.

    It is two one-way LSTMs on padded input, because torch's fused CPU kernel does not take a `PackedSequence`.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.rightward = nn.LSTM(width, width // 2)
        self.leftward = nn.LSTM(width, width // 2)

    def forward(self, tokens: Tensor, lengths: list[int]) -> Tensor:
        # (tokens, width) -> (tokens, width)
        sizes = torch.tensor(lengths)
        column = torch.repeat_interleave(sizes)
        from_left = torch.arange(len(tokens)) - (sizes.cumsum(0) - sizes)[column]
        from_right = sizes[column] - 1 - from_left
        halves = []
        for lstm, step in ((self.rightward, from_left), (self.leftward, from_right)):
            places = (step * len(lengths) + column).to(tokens.device)
            padded = tokens.new_zeros(max(lengths) * len(lengths), tokens.shape[1]).index_copy(0, places, tokens)
            states, _ = lstm(padded.unflatten(0, (-1, len(lengths))))  # (steps, sequences, width / 2)
            halves.append(states.flatten(0, 1).index_select(0, places))
        return torch.cat(halves, -1)


def merge_neighbours(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """Fuse each pair of adjacent spans into the span that covers both (Eq. 9-11)."""
    # (spans, heads, width) -> (spans - 1, heads, width)
    to_right = torch.tanh((query[:-1] * key[1:]).sum(-1, keepdim=True))
    to_left = torch.tanh((query[1:] * key[:-1]).sum(-1, keepdim=True))
    return to_right * value[1:] + to_left * value[:-1]


class AdjacentAttention(nn.Module):
    """One step up the pyramid: from the spans of one length to those a token longer."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm = nn.LayerNorm(width)
        self.query_key_value = nn.Linear(width, 3 * width, bias=False)
        self.join_heads = nn.Linear(width, width, bias=False)
        self.feed_forward = nn.Linear(2 * width, width)

    def forward(self, spans: Tensor, head_and_tail: Tensor) -> Tensor:
        # (spans, width), (spans - 1, width) -> (spans - 1, width)
        projected = torch.relu(self.query_key_value(self.norm(spans)))  # Eq. 6-8
        query, key, value = projected.unflatten(-1, (3, self.heads, -1)).unbind(1)
        merged = self.join_heads(merge_neighbours(query, key, value).flatten(1))  # Eq. 12
        return torch.relu(self.feed_forward(torch.cat([merged, head_and_tail], -1)))


class Pyramid(nn.Module):
    """From the encoder's vectors to the logits of every span of up to `depth` tokens."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, preset: Preset, encoder_width: int, classes: int) -> None:
        super().__init__()
        self.depth = preset.depth
        # A few dimensions of a language model's output dwarf the rest, so training sets these to standardise it.
        self.register_buffer("mean", torch.zeros(encoder_width))
        self.register_buffer("deviation", torch.ones(encoder_width))
        self.dropout = nn.Dropout(preset.dropout)
        self.reduce = nn.Linear(encoder_width, preset.width)
        self.context = BiLSTM(preset.width)
        self.step = AdjacentAttention(preset.width, preset.heads)  # shared by all layers
        self.classify = nn.Linear(preset.width, classes)

    def forward(self, vectors: Tensor, lengths: list[int]) -> Tensor:
        """(tokens, encoder width) -> (tokens, depth, classes), indexed by a span's first token and length less one."""
        reduced = self.reduce(self.dropout((vectors.float() - self.mean) / self.deviation))  # Eq. 2
        words = self.dropout(self.context(self.dropout(reduced), lengths))  # Eq. 3
        # Filler after the last token, so that every layer has a span starting at every token.
        spans = functional.pad(words, (0, 0, 0, self.depth - 1))
        # Eq. 13 pools neighbouring pairs of [head; tail], which is the same as pooling each and joining the halves.
        pooled = spans.unflatten(-1, (-1, 2)).amax(-1)
        logits = [self.classify(words)]  # Eq. 4
        for layer in range(1, self.depth):
            spans = self.step(spans, torch.cat([pooled[:-layer], pooled[layer:]], -1))
            logits.append(self.classify(spans[: len(words)]))
        return torch.stack(logits, 1)
