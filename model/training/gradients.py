"""Working out the gradients of a batch."""

from concurrent.futures import ThreadPoolExecutor

import torch
from torch import Tensor

from ..devices import NO_MEMORY
from ..errors import PyramidError
from ..network.dropout import seeded
from ..runtime.tagger import Tagger
from .examples import Example
from .loss import loss

_TOKENS_FOR_TWO_PARTS = 700


class Gradients(ThreadPoolExecutor):
    """Cuts a batch into parts where that helps. Their gradients add up to those of the whole.

    On a CPU, a large batch is cut by length, which spares the LSTMs most of their padding, and each part gets a thread,
    as an LSTM's steps are too small to share out. On a GPU, a batch is cut only when memory runs out.
    """

    def __init__(self, tagger: Tagger) -> None:
        super().__init__(torch.get_num_threads(), "gradients", torch.set_num_threads, (1,))
        self._tagger, self._weights = tagger, list(tagger.network.parameters())
        self._parts_that_fit = 1

    def set(self, batch: list[Example]) -> None:
        divisor = len(batch) if self._tagger.preset.batch_loss == "mean" else 1
        pairs = sum(len(example.window) for example in batch) // _TOKENS_FOR_TWO_PARTS
        if pairs and self._tagger.encoders.device.type == "cpu":
            self._side_by_side(by_length(batch, 2 * pairs), divisor)
        else:
            self._in_turn(batch, divisor)

    def _side_by_side(self, parts: list[list[Example]], divisor: int) -> None:
        def of_part(part: list[Example], seed: int) -> tuple[Tensor, ...]:
            with seeded(seed):
                return torch.autograd.grad(loss(self._tagger, part) / divisor, self._weights, allow_unused=True)

        found = self.map(of_part, parts, torch.randint(2**31, (len(parts),)).tolist())
        for weight, shares in zip(self._weights, zip(*found, strict=True), strict=True):
            weight.grad = None if shares[0] is None else torch.stack(shares).sum(0)

    def _in_turn(self, batch: list[Example], divisor: int) -> None:
        while True:
            self._tagger.network.zero_grad()
            try:
                for first in range(min(self._parts_that_fit, len(batch))):
                    (loss(self._tagger, batch[first :: self._parts_that_fit]) / divisor).backward()
                return
            except torch.OutOfMemoryError:
                if self._parts_that_fit >= len(batch):
                    raise PyramidError(NO_MEMORY) from None
                self._parts_that_fit *= 2


def by_length(batch: list[Example], count: int) -> list[list[Example]]:
    """At most `count` parts with about as many tokens each, the longest windows first."""
    parts: list[list[Example]] = [[] for _ in range(count)]
    done, total = 0, sum(len(example.window) for example in batch)
    for example in sorted(batch, key=lambda example: -len(example.window)):
        parts[done * count // total].append(example)
        done += len(example.window)
    return [part for part in parts if part]
