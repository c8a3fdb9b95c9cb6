"""Training the pyramid on a frozen encoder."""

import copy
import math
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from .batches import batches
from .cache import Cache
from .devices import choose_device
from .encoder import shared_encoder
from .errors import PyramidError
from .folder import Description
from .network import Pyramid
from .presets import Preset
from .progress import Progress, silent
from .scores import evaluate
from .spans import Document, crossing
from .tagger import Tagger
from .tagging import IGNORED, collect_tags, to_cells, to_targets
from .tokens import tokenize, trimmed_spans
from .windows import Window, encode_texts

_REFERENCE_TOKENS = 5000
_FEWEST_TOKENS = 500  # less text than this still gets as many steps, to learn its few examples well
_DEV_CHECKS = 10
_GRADIENT_NORM = 5.0

Example = tuple[Window, Tensor]
"""A window and the targets of its segment."""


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

    encoder = shared_encoder(preset.encoder, choose_device(device))
    encoded = encode_texts([document.text for document in (*documents, *dev)], encoder, preset, cache, progress)
    tags = collect_tags(golds)
    examples: list[Example] = []
    for gold, text in zip(golds, encoded, strict=False):
        targets = to_targets(gold, tags, len(text.tokens), preset.depth)
        examples += [(window, targets[window.segment.start : window.segment.stop]) for window in text.windows]

    torch.manual_seed(seed)
    description = Description(
        preset=preset,
        tags=tags,
        crossing=any(crossing(trimmed_spans(document)) for document in documents),
        encoder_fingerprint=encoder.fingerprint,
    )
    tagger = Tagger(description, encoder, cache)
    _initialise(tagger.network, examples, len(tags))
    best_f1, best_weights = None, None
    for _ in _optimise(tagger, examples, random.Random(seed), progress):
        if dev:
            f1 = evaluate(dev, tagger.find_spans(encoded[len(documents) :])).overall.f1
            if best_f1 is None or f1 >= best_f1:
                best_f1, best_weights = f1, copy.deepcopy(tagger.network.state_dict())
    if best_weights:
        tagger.network.load_state_dict(best_weights)
    return Trained(tagger, sum(gold.kept for gold in golds), left_out, best_f1)


@torch.no_grad()
def _initialise(network: Pyramid, examples: list[Example], classes: int) -> None:
    """Standardise the input, and start each class at its frequency: nearly all cells are outside any entity."""
    sample = torch.cat([window.vectors for window, _ in examples[:: len(examples) // 1000 + 1]]).float()
    deviation = sample.std(0, correction=0)
    network.mean.copy_(sample.mean(0))
    network.deviation.copy_(deviation.clamp(min=max(0.1 * float(deviation.median()), 1e-3)))
    targets = torch.cat([targets.flatten() for _, targets in examples])
    counts = torch.bincount(targets[targets != IGNORED], minlength=classes) + 1
    network.classify.bias.copy_((counts / counts.sum()).log())


def _optimise(tagger: Tagger, examples: list[Example], rng: random.Random, progress: Progress) -> Iterator[None]:
    """Run the whole schedule, pausing now and then, and at the end, with the network ready to predict."""
    preset, network = tagger.preset, tagger.network
    tokens = sum(len(window) for window, _ in examples)
    steps = max(
        math.ceil(preset.steps * math.sqrt(max(tokens, _FEWEST_TOKENS) / _REFERENCE_TOKENS)),
        math.ceil(preset.min_epochs * tokens / preset.batch_tokens),
    )
    warm_up = steps // 10 + 1
    optimiser = torch.optim.AdamW(
        network.parameters(), preset.learning_rate, weight_decay=preset.weight_decay, fused=True
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min((step + 1) / warm_up, 1 - step / steps))
    for step, batch in zip(range(1, steps + 1), _shuffled(examples, preset.batch_tokens, rng), strict=False):
        network.train()
        logits = tagger.logits([window for window, _ in batch])
        targets = torch.cat([targets for _, targets in batch]).to(logits.device)
        loss = functional.cross_entropy(logits.flatten(0, 1), targets.flatten(), ignore_index=IGNORED, reduction="sum")
        optimiser.zero_grad()
        (loss / len(batch)).backward()  # Eq. 5
        torch.nn.utils.clip_grad_norm_(network.parameters(), _GRADIENT_NORM)
        optimiser.step()
        schedule.step()
        progress("training", step, steps)
        if (steps - step) % (steps // _DEV_CHECKS + 1) == 0:
            network.eval()
            yield


def _shuffled(examples: list[Example], budget: int, rng: random.Random) -> Iterator[list[Example]]:
    """Batches without end, in a new order for each pass."""
    while True:
        yield from batches(rng.sample(examples, len(examples)), lambda example: len(example[0]), budget)
