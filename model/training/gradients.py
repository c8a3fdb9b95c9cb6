"""One step of a training: the gradients of a batch, and the change of the weights."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch
from torch import Tensor, nn, optim

from ..devices import device_of, in_parts
from ..network.dropout import seeded
from ..runtime.tagger import Tagger
from .examples import Example
from .loss import loss

T = TypeVar("T")

_TOKENS_FOR_TWO_PARTS = 700
_GRADIENT_NORM = 5.0


def take_step(
    network: nn.Module,
    optimiser: optim.Optimizer,
    batch: Sequence[T],
    set_gradients: Callable[[list[Sequence[T]]], None],
) -> None:
    """`set_gradients` is given the batch in parts that fit the device's memory, and adds up their gradients."""
    is_first = not optimiser.state

    def attempt(parts: list[Sequence[T]]) -> None:
        if is_first:  # an attempt may have run out of memory in the middle of making it
            optimiser.state.clear()
        device = device_of(network)
        if any(moment.device != device for state in optimiser.state.values() for moment in state.values()):
            optimiser.load_state_dict(optimiser.state_dict())  # which puts them where the weights now are
        network.zero_grad()
        set_gradients(parts)
        nn.utils.clip_grad_norm_(network.parameters(), _GRADIENT_NORM)
        optimiser.step()

    in_parts(attempt, batch, network)


class Gradients(ThreadPoolExecutor):
    """Works out the pyramid's gradients.

    On a CPU, a large batch is cut by length, which spares the LSTMs most of their padding, and each part gets a thread,
    as an LSTM's steps are too small to share out.
    """

    def __init__(self, tagger: Tagger) -> None:
        super().__init__(torch.get_num_threads(), "gradients", torch.set_num_threads, (1,))
        self._tagger, self._weights = tagger, list(tagger.network.parameters())

    def set(self, parts: list[Sequence[Example]]) -> None:
        batch = [example for part in parts for example in part]
        divisor = len(batch) if self._tagger.preset.batch_loss == "mean" else 1
        pairs = sum(len(example.window) for example in batch) // _TOKENS_FOR_TWO_PARTS
        if pairs and device_of(self._tagger.network).type == "cpu":
            self._side_by_side(by_length(batch, 2 * pairs), divisor)
        else:
            for part in parts:
                (loss(self._tagger, list(part)) / divisor).backward()

    def _side_by_side(self, parts: list[list[Example]], divisor: int) -> None:
        def of_part(part: list[Example], seed: int) -> tuple[Tensor, ...]:
            with seeded(seed):
                return torch.autograd.grad(loss(self._tagger, part) / divisor, self._weights, allow_unused=True)

        found = self.map(of_part, parts, torch.randint(2**31, (len(parts),)).tolist())
        for weight, shares in zip(self._weights, zip(*found, strict=True), strict=True):
            weight.grad = None if shares[0] is None else torch.stack(shares).sum(0)


def by_length(batch: list[Example], count: int) -> list[list[Example]]:
    """At most `count` parts with about as many tokens each, the longest windows first."""
    parts: list[list[Example]] = [[] for _ in range(count)]
    done, total = 0, sum(len(example.window) for example in batch)
    for example in sorted(batch, key=lambda example: -len(example.window)):
        parts[done * count // total].append(example)
        done += len(example.window)
    return [part for part in parts if part]
