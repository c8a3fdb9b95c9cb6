"""A preset's training recipe: its batches, the length of the run, and the optimiser."""

import math
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import cycle, islice

from torch import nn, optim
from torch.optim.lr_scheduler import LambdaLR

from .. import constants
from ..batches import batches
from ..presets import Preset
from .examples import Example, Swapper

REFERENCE_TOKENS = 5000  # less text than this still gets as many steps, to learn its few examples well
_MOMENTUM = 0.9
_DECAY_STEPS = 1000

Batches = Iterator[list[Example]]


@dataclass(frozen=True)
class Plan:
    batches: Batches
    steps: int
    steps_in_a_pass: int
    pace: float = 1  # of the preset's learning rate


def in_batches(examples: Iterable[Example], preset: Preset) -> list[list[Example]]:
    by_tokens = preset.batch_unit == "tokens"
    return list(batches(examples, lambda example: len(example.window) if by_tokens else 1, preset.batch_size))


def plan_from_scratch(examples: list[Example], preset: Preset, rng: random.Random) -> Plan:
    steps_in_a_pass = len(in_batches(examples, preset))
    tokens = max(sum(len(example.window) for example in examples), REFERENCE_TOKENS)
    steps = max(math.ceil(preset.steps * math.sqrt(tokens / REFERENCE_TOKENS)), preset.min_epochs * steps_in_a_pass)
    return Plan(_shuffled(examples, examples, preset, rng), steps, steps_in_a_pass)


def plan_warm_start(examples: list[Example], new: int, preset: Preset, rng: random.Random) -> Plan:
    """Warm start with replay: a short run on the first `new` examples, mixed with old ones against forgetting."""
    full = plan_from_scratch(examples, preset, rng)
    for_new = constants.WARM_PASSES * full.steps_in_a_pass * new / len(examples)
    steps = math.ceil(max(2 * for_new, constants.WARM_SHARE_OF_STEPS * full.steps, constants.WARM_FEWEST_STEPS))
    replayed = int((steps - for_new) * len(examples) / full.steps_in_a_pass)
    old = islice(cycle(rng.sample(examples[new:], len(examples) - new)), replayed)
    batches = _shuffled([*examples[:new] * constants.WARM_PASSES, *old], examples, preset, rng)
    return Plan(batches, min(steps, full.steps), full.steps_in_a_pass, constants.WARM_LEARNING_RATE)


def _shuffled(examples: list[Example], pool: list[Example], preset: Preset, rng: random.Random) -> Batches:
    """Batches without end, in a new order for each pass, and with entities swapped in from the `pool`."""
    swap = Swapper(pool, preset.depth, preset.swap, rng)
    while True:
        for batch in in_batches(rng.sample(examples, len(examples)), preset):
            yield [swap(example) for example in batch]


def make_optimiser(network: nn.Module, preset: Preset, steps: int, pace: float = 1) -> tuple[optim.Optimizer, LambdaLR]:
    weights, rate, decay = network.parameters(), pace * preset.learning_rate, preset.weight_decay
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
