"""Where the model runs, and how it uses that device."""

import logging
import math
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

import torch
from torch import Tensor, nn

from .errors import PyramidError, first_line

log = logging.getLogger(__name__)

_FULL = re.compile("out of memory|ALLOC_FAILED")  # as CUDA and cuBLAS say it, when the request was not torch's own
_TOKENS_FOR_A_THREAD = 512
_LARGER_BATCHES = {"cuda": 8}  # times a CPU's, which fit its caches; a GPU spends so small a batch on starting kernels

T = TypeVar("T")
R = TypeVar("R")


def choose_device(name: str | None = None) -> torch.device:
    """The named device, after checking that it works; without a name, CUDA if it works and else the CPU."""
    if name in (None, "auto"):
        return torch.device("cuda" if _cuda_works() else "cpu")
    if fault_of(str(name)):
        fault = f"the device {name!r} is not available to PyTorch {torch.__version__} here"
        raise PyramidError(f"{fault}: use auto, cpu, cuda or cuda:N")
    return torch.device(str(name))


def fault_of(device: str | torch.device) -> str | None:
    """Why a device cannot compute, if it cannot. After some CUDA errors, none can until the process is restarted."""
    try:
        (torch.ones(2, 2, device=device) @ torch.ones(2, device=device)).tolist()
    except torch.OutOfMemoryError:  # full for now, but not broken
        return None
    except (RuntimeError, AssertionError, ImportError) as error:  # torch asserts when it was built without the device
        return first_line(error)
    return None


def gpu_is_broken(name: str) -> bool:
    """To be asked after an error. `name` is the device that this process was told to use."""
    on_gpu = _cuda_works() if name == "auto" else name != "cpu"
    return on_gpu and bool(fault_of(name.replace("auto", "cuda")))


@cache
def _cuda_works() -> bool:
    """A driver may be too old, or a GPU too new, for this build of PyTorch."""
    if fault := torch.cuda.is_available() and fault_of("cuda"):
        log.warning("Using the CPU, as CUDA does not work here: %s", fault)
    return fault is None


def device_of(network: nn.Module) -> torch.device:
    """To be asked for each batch, as a network leaves a GPU that is full."""
    return next(network.parameters()).device


def place(network: nn.Module, device: torch.device) -> None:
    """Put a network on a device, or leave it on the CPU if it does not fit there."""
    for _ in range(2):
        with _unless_full():
            network.to(device)
            return
        torch.cuda.empty_cache()
    _leave_gpu(network)


def in_parts(work: Callable[[list[Sequence[T]]], R], batch: Sequence[T], network: nn.Module | None) -> R:
    """Give `work` a batch in parts that fit the device's memory. It must be able to begin again after a failure.

    The parts are halved down to single items, which get one more try with torch's cache emptied. Then the network moves
    to the CPU for good.
    """
    size = max(len(batch), 1)
    while True:
        with _unless_full():
            return work([batch[first : first + size] for first in range(0, len(batch), size)])
        if size == 1:
            break
        size = math.ceil(size / 2)
    torch.cuda.empty_cache()
    with _unless_full():
        return work([[item] for item in batch])
    if network is not None:
        _leave_gpu(network)
        with _unless_full():
            return work([batch])
    raise PyramidError("there is no memory for even one sentence: free some, or use another device")


@contextmanager
def _unless_full() -> Iterator[None]:
    """Go on after the block if memory runs out. The error is dropped, as it holds on to the attempt's tensors."""
    try:
        yield
    except RuntimeError as error:
        if not (isinstance(error, torch.OutOfMemoryError) or _FULL.search(str(error))):
            raise


def _leave_gpu(network: nn.Module) -> None:
    log.warning("The GPU is full, so %s runs on the CPU until it is loaded again", type(network).__name__)
    network.cpu()
    torch.cuda.empty_cache()


def send(tensor: Tensor, device: torch.device) -> Tensor:
    """Copy to a device without waiting for the work that it has queued."""
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor.to(device)


def batch_budget(on_cpu: int, device: torch.device) -> int:
    """The size of a batch to predict with. `InferenceThread` halves one that turns out too large for the device."""
    return on_cpu * _LARGER_BATCHES.get(device.type, 1)


def mixed_precision(device: torch.device) -> torch.autocast:
    """On CUDA: float16 to predict, as the more exact; bfloat16 to train, as its gradients need no scaling."""
    if device.type != "cuda":
        return torch.autocast("cpu", enabled=False)
    if not torch.is_grad_enabled():
        return torch.autocast("cuda", torch.float16)
    return torch.autocast("cuda", torch.bfloat16, enabled=torch.cuda.is_bf16_supported(including_emulation=False))


class InferenceThread:
    """Runs batches through a network one at a time, so that any thread may use that network.

    Each thread that has run a network keeps tens of megabytes of buffers, and a web process has dozens of threads. So
    all but the main thread hand their batches to one.
    """

    def __init__(self) -> None:
        self._thread, self._turn = ThreadPoolExecutor(1, "inference"), threading.Lock()

    def run(
        self, work: Callable[[Sequence[T]], list[R]], batch: Sequence[T], network: nn.Module | None = None
    ) -> list[R]:
        """`network` is the one that `work` runs, if `work` can follow it to the CPU."""

        def in_turn() -> list[R]:
            with self._turn:
                return in_parts(lambda parts: [each for part in parts for each in work(part)], batch, network)

        is_main = threading.current_thread() is threading.main_thread()
        return in_turn() if is_main else self._thread.submit(in_turn).result()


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
