"""A bidirectional LSTM on sequences packed end to end."""

import torch
from torch import Tensor, nn

from .packing import Packing


class BiLSTM(nn.Module):
    """Two one-way LSTMs on padded input, because torch's fused CPU kernel does not take a `PackedSequence`."""

    def __init__(self, input_width: int, width: int) -> None:
        super().__init__()
        self.rightward = nn.LSTM(input_width, width // 2)
        self.leftward = nn.LSTM(input_width, width // 2)

    def forward(self, items: Tensor, packing: Packing, short_by: int = 0) -> Tensor:
        """The last `short_by` items of each sequence are not read, and their output means nothing."""
        # (items, input width) -> (items, width)
        steps, sequences = packing.rightward.shape
        last = max(steps - short_by, 1) - 1
        directions = (
            (self.rightward, packing.rightward[: last + 1], packing.before),
            (self.leftward, packing.leftward[-last - 1 :], packing.after - short_by),
        )
        halves = []
        for lstm, order, step in directions:
            padded = items.float().index_select(0, order.flatten()).unflatten(0, order.shape)
            with torch.autocast(items.device.type, enabled=False):  # cuDNN would take float16, and lose small gradients
                states, _ = lstm(padded)  # (steps, sequences, width / 2)
            halves.append(states.flatten(0, 1).index_select(0, step.clamp(0, last) * sequences + packing.sequence))
        return torch.cat(halves, -1)
