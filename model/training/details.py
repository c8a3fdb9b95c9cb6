"""Training the heads for relations and attributes: after the pyramid, on the same encodings, and on the gold spans."""

import math
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, TypeVar

import torch
from torch import Tensor
from torch.nn import functional

from .. import constants
from ..batches import batches
from ..devices import send
from ..presets import Preset
from ..progress import Progress, silent
from ..runtime.describer import Describer, DetailClasses
from ..runtime.stretches import Stretch
from ..runtime.tagger import Tagger
from ..runtime.windows import EncodedText
from ..text import Attribute, Detail, Document, Relation, trimmed_details, trimmed_spans
from .examples import IGNORED
from .recipe import REFERENCE_TOKENS, Plan, make_optimiser

T = TypeVar("T")

_RECIPE = {"optimiser": "adamw", "learning_rate": 0.005, "weight_decay": 0.2, "schedule": "linear"}
_STEPS = 150  # on up to `REFERENCE_TOKENS`; beyond, they grow with the square root, as the pyramid's do
_SHARE_OF_STEPS = 0.75  # the most, of the pyramid's, so that details do not double the time of a training
_GRADIENT_NORM = 5.0

STAGE = "training relations and attributes"
TOO_FAR = (
    f"relation: its spans are over {constants.RELATION_SPANS} spans apart, "
    f"or reach over more than {constants.RELATION_TOKENS} tokens"
)


class _Example(NamedTuple):
    """A stretch, and for each of the network's outputs 1, 0 or `IGNORED`."""

    stretch: Stretch
    relations: Tensor  # (pairs, relations, 2)
    attributes: Tensor  # (spans, attributes)


def add_describer(
    tagger: Tagger,
    texts: Sequence[tuple[Document, EncodedText]],
    plan: Plan,
    rng: random.Random,
    older: Describer | None = None,
    progress: Progress = silent,
) -> Counter[str]:
    """Teach a trained model the documents' details, if they have any. Returns the relations left out, by reason.

    It continues the `older` describer at the pace of the pyramid's `plan`, and then takes fewer steps than that did.
    """
    tagger.set_describer(older)
    documents = [document for document, _ in texts]
    if not any(golds := [*map(trimmed_details, documents)]):
        return Counter()
    classes = _collect_classes(documents, golds, older.classes if older else DetailClasses())
    describer, examples, missed = Describer(classes, tagger.preset, tagger.network.words), list[_Example](), 0
    for (document, text), gold in zip(texts, golds, strict=True):
        parts = list(describer.stretches(text, trimmed_spans(document)))
        examples += filter(_teaches, (_example(describer, part, gold, document.unasked) for part in parts))
        tried = {frozenset(part.spans[index].span for index in pair) for part in parts for pair in part.pairs}
        missed += sum(isinstance(each, Relation) and frozenset(each.spans) not in tried for each in gold)
    if examples:
        _start_at_frequencies(describer, examples)
        steps = math.ceil(_STEPS * math.sqrt(max(1, sum(len(each.stretch) for each in examples) / REFERENCE_TOKENS)))
        # A head that is new needs a whole run, even if the pyramid was only continued.
        is_whole = plan.pace < 1 and not (older and _heads(older.classes) == _heads(classes))
        steps, pace = (steps, 1) if is_whole else (min(steps, math.ceil(_SHARE_OF_STEPS * plan.steps)), plan.pace)
        if older:
            describer.network.inherit(older.network)
        _run(describer, tagger.preset, examples, steps, pace, rng, progress)
        tagger.set_describer(describer)
    return +Counter({TOO_FAR: missed})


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


def _example(describer: Describer, stretch: Stretch, gold: set[Detail], unasked: frozenset[str]) -> _Example:
    def target(detail: Detail, is_possible: bool) -> int:
        return int(detail in gold) if is_possible and detail.kind not in unasked else IGNORED

    classes, spans = describer.classes, [each.span for each in stretch.spans]
    relations = [
        target(Relation(head, tail, label), describer.may_relate(head, tail))
        for left, right in stretch.pairs
        for label in classes.relations
        for head, tail in ((spans[left], spans[right]), (spans[right], spans[left]))
    ]
    attributes = [
        target(Attribute(span, name, value), index < stretch.own and describer.may_have(span, name))
        for index, span in enumerate(spans)
        for name, value in classes.attributes
    ]
    return _Example(
        stretch,
        torch.tensor(relations, dtype=torch.int8).view(len(stretch.pairs), len(classes.relations), 2),
        torch.tensor(attributes, dtype=torch.int8).view(len(spans), len(classes.attributes)),
    )


def _teaches(example: _Example) -> bool:
    return bool((example.relations != IGNORED).any() or (example.attributes != IGNORED).any())


def _targets(examples: Sequence[_Example]) -> tuple[Tensor, Tensor]:
    return torch.cat([each.relations for each in examples]), torch.cat([each.attributes for each in examples])


@torch.no_grad()
def _start_at_frequencies(describer: Describer, examples: list[_Example]) -> None:
    for head, targets in zip(
        (describer.network.relations, describer.network.attributes), _targets(examples), strict=True
    ):
        if head is not None:
            head.classify.bias.copy_((((targets == 1).sum(0) + 0.5) / ((targets == 0).sum(0) + 1)).log().flatten())


def _run(
    describer: Describer,
    preset: Preset,
    examples: list[_Example],
    steps: int,
    pace: float,
    rng: random.Random,
    progress: Progress,
) -> None:
    def size(example: _Example) -> int:
        return len(example.stretch) if preset.batch_unit == "tokens" else 1

    def shuffled() -> Iterator[list[_Example]]:
        while True:
            yield from batches(rng.sample(examples, len(examples)), size, preset.batch_size)

    network = describer.network.train()
    optimiser, schedule = make_optimiser(network, preset.model_copy(update=_RECIPE), steps, pace)
    for step, batch in enumerate(islice(shuffled(), steps), 1):
        found = describer.logits([each.stretch for each in batch])
        network.zero_grad()
        torch.stack([*map(_loss, found, _targets(batch))]).sum().div(len(batch)).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), _GRADIENT_NORM)
        optimiser.step()
        schedule.step()
        progress(STAGE, step, steps)
    network.eval()


def _loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Each output is a choice of its own, as a pair may have several relations, and a span several values."""
    targets = send(targets, logits.device).float()
    return functional.binary_cross_entropy_with_logits(logits, targets, (targets >= 0).float(), reduction="sum")
