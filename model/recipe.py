"""A preset's training recipe: its batches, the length of the run, and the optimiser."""

import math
from collections.abc import Iterable, Sequence

from torch import nn, optim
from torch.optim.lr_scheduler import LambdaLR

from .batches import batches
from .examples import Example
from .presets import Preset

_REFERENCE_TOKENS = 5000
_FEWEST_TOKENS = 500  # less text than this still gets as many steps, to learn its few examples well
_MOMENTUM = 0.9
_DECAY_STEPS = 1000


def in_batches(examples: Iterable[Example], preset: Preset) -> list[list[Example]]:
    by_tokens = preset.batch_unit == "tokens"
    return list(batches(examples, lambda example: len(example.window) if by_tokens else 1, preset.batch_size))


def count_steps(examples: Sequence[Example], preset: Preset) -> int:
    tokens = max(sum(len(example.window) for example in examples), _FEWEST_TOKENS)
    by_size = math.ceil(preset.steps * math.sqrt(tokens / _REFERENCE_TOKENS))
    return max(by_size, preset.min_epochs * len(in_batches(examples, preset)))


def make_optimiser(network: nn.Module, preset: Preset, steps: int) -> tuple[optim.Optimizer, LambdaLR]:
    weights, rate, decay = network.parameters(), preset.learning_rate, preset.weight_decay
    optimiser = (
        optim.SGD(weights, rate, momentum=_MOMENTUM, weight_decay=decay)
        if preset.optimiser == "sgd"
        else optim.AdamW(weights, rate, weight_decay=decay, fused=True)
    )
    factors = {
        "linear": lambda step: min((step + 1) / (steps // 10 + 1), 1 - step / steps),
        "inverse-time": lambda step: 1 / (1 + preset.decay_rate * step / _DECAY_STEPS),
        "exponential": lambda step: (1 - preset.decay_rate) ** (step / _DECAY_STEPS),
    }
    return optimiser, LambdaLR(optimiser, factors[preset.schedule])
