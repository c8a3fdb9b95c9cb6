"""Dropout that is cheap on a CPU."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch
from torch import Tensor, nn

_LEVELS = 2**16
_GENERATOR = ContextVar[torch.Generator | None]("generator", default=None)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Give this thread its own random numbers. Threads that share torch's would draw them in no fixed order."""
    token = _GENERATOR.set(torch.Generator().manual_seed(seed))
    try:
        yield
    finally:
        _GENERATOR.reset(token)


class Dropout(nn.Dropout):
    """Torch's own draws a random number for each element, a tenth of a training step. This draws one for four."""

    def forward(self, values: Tensor) -> Tensor:
        if not (self.training and self.p and values.is_cpu):
            return super().forward(values)
        noise = torch.empty(values.numel() // 4 + 1, dtype=torch.int64)
        noise = noise.random_(-(2**63), None, generator=_GENERATOR.get()).view(torch.int16)
        kept = noise[: values.numel()].view(values.shape) >= round((self.p - 0.5) * _LEVELS)
        return values * kept.to(values.dtype).div_(1 - self.p)
