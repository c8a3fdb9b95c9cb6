"""Choosing where the model runs."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from .errors import PyramidError

_TOKENS_FOR_A_THREAD = 512


def choose_device(name: str | None = None) -> torch.device:
    """The named device, after checking that it works; without a name, CUDA if there is one and else the CPU."""
    if name in (None, "auto"):
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        device = torch.device(str(name))
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError):  # torch asserts when it was built without the device
        raise PyramidError(
            f"the device {name!r} is not available to PyTorch {torch.__version__} here: use auto, cpu, cuda or cuda:N"
        ) from None
    return device


@contextmanager
def threads_for(batch_tokens: int) -> Iterator[None]:
    """Use no more threads than a batch has work for.

    More gain little on an idle machine, and make each step several times slower once another program takes a core.
    """
    threads = torch.get_num_threads()
    torch.set_num_threads(max(1, min(threads, batch_tokens // _TOKENS_FOR_A_THREAD)))
    try:
        yield
    finally:
        torch.set_num_threads(threads)
