"""A bidirectional LSTM on sequences packed end to end."""

import torch
from torch import Tensor, nn


def positions(lengths: list[int]) -> tuple[Tensor, Tensor, Tensor]:
    """For each packed item: its sequence, and how many items of that sequence come before it and after it."""
    sizes = torch.tensor(lengths, dtype=torch.long)
    sequence = torch.repeat_interleave(sizes)
    before = torch.arange(len(sequence)) - (sizes.cumsum(0) - sizes)[sequence]
    return sequence, before, sizes[sequence] - 1 - before


class BiLSTM(nn.Module):
    """Two one-way LSTMs on padded input, because torch's fused CPU kernel does not take a `PackedSequence`."""

    def __init__(self, input_width: int, width: int) -> None:
        super().__init__()
        self.rightward = nn.LSTM(input_width, width // 2)
        self.leftward = nn.LSTM(input_width, width // 2)

    def forward(self, items: Tensor, lengths: list[int]) -> Tensor:
        # (items, input width) -> (items, width)
        if not len(items):
            return items.new_zeros(0, 2 * self.rightward.hidden_size)
        sequence, before, after = positions(lengths)
        halves = []
        for lstm, step in ((self.rightward, before), (self.leftward, after)):
            places = (step * len(lengths) + sequence).to(items.device)
            padded = items.new_zeros(max(lengths) * len(lengths), items.shape[1]).index_copy(0, places, items)
            states, _ = lstm(padded.unflatten(0, (-1, len(lengths))))  # (steps, sequences, width / 2)
            halves.append(states.flatten(0, 1).index_select(0, places))
        return torch.cat(halves, -1)
