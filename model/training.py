"""Training the pyramid on frozen encoders."""

import copy
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch

from .cache import Cache
from .devices import NO_MEMORY, choose_device, threads_for
from .encoders import Encoders
from .errors import PyramidError
from .examples import IGNORED, Example, Swapper, make_examples
from .folder import Description
from .loss import loss
from .presets import Preset
from .progress import Progress, silent
from .recipe import count_steps, in_batches, make_optimiser
from .scores import evaluate
from .spans import Document, crossing
from .tagger import Tagger
from .tagging import collect_tags, to_cells
from .tokens import tokenize, trimmed_spans
from .windows import encode_texts

_DEV_CHECKS = 10
_GRADIENT_NORM = 5.0


class NothingToLearnError(PyramidError):
    """The documents hold no usable span."""


@dataclass(frozen=True)
class Trained:
    tagger: Tagger
    spans: int
    left_out: Counter[str]  # gold spans that the model cannot represent, by reason
    dev_f1: float | None


def describe_left_out(left_out: Counter[str]) -> list[str]:
    return [f"{count} span{'s' * (count != 1)} left out: {reason}" for reason, count in sorted(left_out.items())]


def train(
    documents: Sequence[Document],
    preset: Preset,
    *,
    dev: Sequence[Document] = (),
    seed: int = 0,
    device: str | None = None,
    cache: Cache | None = None,
    progress: Progress = silent,
) -> Trained:
    """Train from nothing. With `dev`, the weights that scored best on it are kept; without, the last."""
    golds = [to_cells(document, tokenize(document.text), preset.depth) for document in documents]
    left_out = sum((gold.left_out for gold in golds), Counter[str]())
    if not any(gold.kept for gold in golds):
        raise NothingToLearnError(
            "; ".join(["there are no labelled spans to learn from", *describe_left_out(left_out)])
        )

    encoders = Encoders(preset, choose_device(device))
    encoded = encode_texts([document.text for document in (*documents, *dev)], encoders, preset, cache, progress)
    tags = collect_tags(golds)
    examples = [
        each for gold, text in zip(golds, encoded, strict=False) for each in make_examples(gold, tags, text.windows)
    ]

    torch.manual_seed(seed)
    description = Description(
        preset=preset,
        tags=tags,
        crossing=preset.crossing == "always" or any(crossing(trimmed_spans(document)) for document in documents),
        encoder_fingerprints=encoders.fingerprints,
    )
    tagger = Tagger(description, encoders, cache)
    _initialise(tagger, examples)
    best_f1, best_weights, best_check = None, None, 0
    with threads_for(sum(len(example.window) for example in in_batches(examples, preset)[0])):
        for check, _ in enumerate(_optimise(tagger, examples, random.Random(seed), progress)):
            if dev:
                f1 = evaluate(dev, tagger.find_spans(encoded[len(documents) :])).overall.f1
                if not best_f1 or f1 > best_f1:  # patience does not run out before the first right span
                    best_f1, best_weights, best_check = f1, copy.deepcopy(tagger.network.state_dict()), check
                elif check - best_check == preset.patience:
                    break
    if best_weights:
        tagger.network.load_state_dict(best_weights)
    return Trained(tagger, sum(gold.kept for gold in golds), left_out, best_f1)


@torch.no_grad()
def _initialise(tagger: Tagger, examples: list[Example]) -> None:
    """Standardise the input, and start each class at its frequency: nearly all cells are outside any entity."""
    network, encoders = tagger.network, tagger.encoders
    if tagger.preset.standardise and encoders.model_width:
        windows = [example.window for example in examples[:: len(examples) // 1000 + 1]]
        sample = torch.cat([window.vectors[:, encoders.word_width :] for window in windows]).float()
        deviation = sample.std(0, correction=0)
        network.words.mean.copy_(sample.mean(0))
        network.words.deviation.copy_(deviation.clamp(min=max(0.1 * float(deviation.median()), 1e-3)))
    targets = torch.cat([example.targets(tagger.preset.depth).flatten() for example in examples])
    counts = torch.bincount(targets[targets != IGNORED], minlength=len(tagger.tags)) + 1
    network.classify.bias.copy_((counts / counts.sum()).log())


def _optimise(tagger: Tagger, examples: list[Example], rng: random.Random, progress: Progress) -> Iterator[None]:
    """Run the whole schedule, pausing now and then, and at the end, with the network ready to predict."""
    preset, network = tagger.preset, tagger.network
    steps = count_steps(examples, preset)
    pause_every = len(in_batches(examples, preset)) if preset.patience else steps // _DEV_CHECKS + 1
    optimiser, schedule = make_optimiser(network, preset, steps)
    parts = 1
    for step, batch in zip(range(1, steps + 1), _shuffled(examples, preset, rng), strict=False):
        network.train()
        parts = _set_gradients(tagger, batch, parts)
        torch.nn.utils.clip_grad_norm_(network.parameters(), _GRADIENT_NORM)
        optimiser.step()
        schedule.step()
        progress("training", step, steps)
        if (steps - step) % pause_every == 0:
            network.eval()
            yield


def _set_gradients(tagger: Tagger, batch: list[Example], parts: int) -> int:
    """Work through a batch in so many parts, or in more if the device's memory runs out. Returns how many it took."""
    while True:
        tagger.network.zero_grad()
        try:
            for first in range(min(parts, len(batch))):
                (loss(tagger, batch[first::parts]) / len(batch)).backward()
            return parts
        except torch.OutOfMemoryError:
            if parts >= len(batch):
                raise PyramidError(NO_MEMORY) from None
            parts *= 2


def _shuffled(examples: list[Example], preset: Preset, rng: random.Random) -> Iterator[list[Example]]:
    """Batches without end, in a new order for each pass."""
    swap = Swapper(examples, preset.depth, preset.swap, rng)
    while True:
        for batch in in_batches(rng.sample(examples, len(examples)), preset):
            yield [swap(example) for example in batch]
