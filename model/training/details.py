"""Training the heads for relations and attributes: after the pyramid, on the same encodings, and on the gold spans."""

import math
import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple, TypeVar

import torch
from torch import Tensor
from torch.nn import functional

from .. import constants
from ..batches import batches
from ..devices import device_of, send
from ..presets import Preset
from ..progress import Progress, silent
from ..runtime.describer import Describer, DetailClasses
from ..runtime.tagger import Tagger
from ..runtime.windows import EncodedText
from ..text import Attribute, Detail, Document, Relation, trimmed_details, trimmed_spans
from .detail_examples import Example, make_example, targets_of, teaches, thinned
from .examples import IGNORED
from .gradients import take_step
from .recipe import REFERENCE_TOKENS, make_optimiser

T = TypeVar("T")

_RECIPE = {"optimiser": "adamw", "learning_rate": 0.005, "weight_decay": 0.2, "schedule": "linear"}
_STEPS = 150  # on up to `REFERENCE_TOKENS`; beyond, they grow with the square root, as the pyramid's do
_SHARE_OF_STEPS = 0.75  # the most, of the pyramid's, so that details do not double the time of a training

_TOO_FAR = (
    f"relation: its spans are over {constants.RELATION_SPANS} spans apart, "
    f"or reach over more than {constants.RELATION_TOKENS} tokens"
)


class Continuing(NamedTuple):
    """A warm start: the describer so far, if there is one, and how many of the first texts are new to it."""

    older: Describer | None
    new: int


def add_describer(
    tagger: Tagger,
    texts: Sequence[tuple[Document, EncodedText]],
    pyramid_steps: int,
    seed: int = 0,
    start: Continuing | None = None,
    progress: Progress = silent,
) -> Counter[str]:
    """Teach a trained model the documents' details, if they have any. Returns the relations left out, by reason."""
    tagger.set_describer(older := start.older if start else None)
    documents = [document for document, _ in texts]
    golds = [trimmed_details(replace(document, links=(), choices=())) for document in documents]
    if not any(golds):
        return Counter()
    torch.manual_seed(seed)
    classes = _collect_classes(documents, golds, older.classes if older else DetailClasses())
    describer = Describer(classes, tagger.preset, tagger.network.words, device_of(tagger.network))
    by_text, missed = list[list[Example]](), 0
    for (document, text), gold in zip(texts, golds, strict=True):
        parts = list(describer.stretches(text, trimmed_spans(document)))
        by_text.append([*filter(teaches, (make_example(describer, part, gold, document.unasked) for part in parts))])
        tried = {frozenset(part.spans[index].span for index in pair) for part in parts for pair in part.pairs}
        missed += sum(isinstance(each, Relation) and frozenset(each.spans) not in tried for each in gold)
    if examples := list(chain.from_iterable(by_text)):
        _start_at_frequencies(describer, examples)
        tokens = max(sum(len(each.stretch) for each in examples), REFERENCE_TOKENS)
        steps, most, pace = (
            math.ceil(_STEPS * math.sqrt(tokens / REFERENCE_TOKENS)),
            _SHARE_OF_STEPS * pyramid_steps,
            1.0,
        )
        if older:
            describer.network.inherit(older.network)
        if start and older and _heads(older.classes) == _heads(classes):
            steps = min(steps, math.ceil(most))
            pace = constants.WARM_LEARNING_RATE if older.classes.kinds == classes.kinds else 1
            examples = _favouring(examples, sum(map(len, by_text[: start.new])), steps, tagger.preset)
        elif not start:  # a head that is new needs a whole run, even if the pyramid was only continued
            steps = min(steps, math.ceil(most))
        _run(describer, tagger.preset, examples, steps, pace, random.Random(seed), progress)
        tagger.set_describer(describer)
    return +Counter({_TOO_FAR: missed})


def _heads(classes: DetailClasses) -> tuple[bool, bool]:
    return bool(classes.relations), bool(classes.attributes)


def _collect_classes(documents: Sequence[Document], golds: list[set[Detail]], old: DetailClasses) -> DetailClasses:
    """The old ones first, so that a network can be continued."""

    def extended(first: list[T], more: Iterable[T]) -> list[T]:
        return [*first, *sorted(set(more) - set(first), key=str)]

    relations = [each for gold in golds for each in gold if isinstance(each, Relation)]
    attributes = [(at, each) for at, gold in enumerate(golds) for each in gold if isinstance(each, Attribute)]
    labels = extended(old.labels, (span.label for document in documents for span in document.spans))
    values, row = Counter((at, each.span, each.name) for at, each in attributes), labels.index
    return DetailClasses(
        labels=labels,
        relations=extended(old.relations, (each.label for each in relations)),
        attributes=extended(old.attributes, ((each.name, each.value) for _, each in attributes)),
        related=extended(old.related, ((row(each.head.label), row(each.tail.label)) for each in relations)),
        described=extended(old.described, ((row(each.span.label), each.name) for _, each in attributes)),
        several=extended(old.several, (name for (_, _, name), count in values.items() if count > 1)),
    )


def _favouring(examples: list[Example], new: int, steps: int, preset: Preset) -> list[Example]:
    """With the first `new` repeated, so that a short run passes over them several times, but up to half of it."""
    wanted = math.ceil(constants.WARM_PASSES * len(_in_batches(examples, preset)) / steps)
    return examples[:new] * max(1, min(wanted, len(examples) // max(new, 1) - 1)) + examples[new:]


def _in_batches(examples: list[Example], preset: Preset) -> list[list[Example]]:
    by_tokens = preset.batch_unit == "tokens"
    return list(batches(examples, lambda example: len(example.stretch) if by_tokens else 1, preset.batch_size))


@torch.no_grad()
def _start_at_frequencies(describer: Describer, examples: list[Example]) -> None:
    heads = describer.network.relations, describer.network.attributes
    for head, targets in zip(heads, targets_of(examples), strict=True):
        if head is not None:
            head.classify.bias.copy_((((targets == 1).sum(0) + 0.5) / ((targets == 0).sum(0) + 1)).log().flatten())


def _run(
    describer: Describer,
    preset: Preset,
    examples: list[Example],
    steps: int,
    pace: float,
    rng: random.Random,
    progress: Progress,
) -> None:
    network = describer.network.train()
    optimiser, schedule = make_optimiser(network, preset.model_copy(update=_RECIPE), steps, pace)

    def set_gradients(parts: list[Sequence[Example]]) -> None:
        for part in parts:
            if (loss := _loss(describer, *thinned(list(part), rng))).requires_grad:  # unless no pair was drawn
                (loss / sum(map(len, parts))).backward()

    passes = (_in_batches(rng.sample(examples, len(examples)), preset) for _ in range(steps))
    for step, batch in enumerate(islice(chain.from_iterable(passes), steps), 1):
        take_step(network, optimiser, batch, set_gradients)
        schedule.step()
        progress("training relations and attributes", step, steps)
    network.eval()


def _loss(describer: Describer, batch: list[Example], pair_weights: Tensor) -> Tensor:
    """Each output is a choice of its own, as a pair may have several relations, and a span several values."""
    found, losses = describer.logits([each.stretch for each in batch]), []
    for logits, targets, weights in zip(
        found, targets_of(batch), (pair_weights[:, None, None], torch.ones(())), strict=True
    ):
        wanted, counted = (send(each, logits.device) for each in (targets.float(), (targets != IGNORED) * weights))
        losses.append(functional.binary_cross_entropy_with_logits(logits, wanted, counted, reduction="sum"))
    return torch.stack(losses).sum()
