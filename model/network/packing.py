"""Sequences laid end to end, and the indexes that let an LSTM read them side by side."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from ..devices import send


@dataclass(frozen=True)
class Packing:
    """Made once for a batch, so that no layer has to wait for the device."""

    sequence: Tensor  # (items,): which sequence each item is in
    before: Tensor  # (items,): how many items of its sequence come before it
    after: Tensor  # (items,): and after it
    rightward: Tensor  # (steps, sequences): the item read at each step. Past a sequence's end, any item
    leftward: Tensor  # the same from the right

    @classmethod
    def of(cls, lengths: list[int], device: torch.device) -> Self:
        sizes = torch.tensor(lengths)
        ends, sequence, steps = sizes.cumsum(0), torch.repeat_interleave(sizes), torch.arange(max(lengths))[:, None]
        before = torch.arange(len(sequence)) - (ends - sizes)[sequence]
        after = sizes[sequence] - 1 - before
        rightward, leftward = (ends - sizes + steps).clamp(max=len(sequence) - 1), (ends - 1 - steps).clamp(min=0)
        return cls(*(send(each, device) for each in (sequence, before, after, rightward, leftward)))
