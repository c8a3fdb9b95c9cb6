"""Choosing where the model runs."""

import torch

from .errors import PyramidError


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
