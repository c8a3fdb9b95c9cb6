"""What the network for relations and attributes is taught: a stretch of text, and a target for each output."""

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor

from ..runtime.describer import Describer
from ..runtime.stretches import Stretch
from ..text import Attribute, Detail, Relation
from .examples import IGNORED

_READINGS = 4  # times a batch's tokens: the most that its pairs may span together


class Example(NamedTuple):
    """Each target is 1, 0 or `IGNORED`."""

    stretch: Stretch
    relations: Tensor  # (pairs, relations, 2)
    attributes: Tensor  # (spans, attributes)


def make_example(describer: Describer, stretch: Stretch, gold: set[Detail], unasked: frozenset[str]) -> Example:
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
    return Example(
        stretch,
        torch.tensor(relations, dtype=torch.int8).view(len(stretch.pairs), len(classes.relations), 2),
        torch.tensor(attributes, dtype=torch.int8).view(len(spans), len(classes.attributes)),
    )


def teaches(example: Example) -> bool:
    return bool((example.relations != IGNORED).any() or (example.attributes != IGNORED).any())


def targets_of(examples: Sequence[Example]) -> tuple[Tensor, Tensor]:
    return torch.cat([each.relations for each in examples]), torch.cat([each.attributes for each in examples])


def thinned(batch: list[Example], rng: random.Random) -> tuple[list[Example], Tensor]:
    """With only as many pairs as a step can afford, and each pair's weight. Sentences mostly keep all of theirs.

    In longer texts nearly all pairs are unrelated. Those are drawn by chance, the shorter the likelier, and weigh more
    in return (importance sampling), so that the scores stay true.
    """
    lengths = [[each.spans[b].stop - each.spans[a].first for a, b in each.pairs] for each, _, _ in batch]
    count, budget = sum(map(len, lengths)), _READINGS * sum(len(each.stretch) for each in batch)
    if sum(map(sum, lengths)) <= budget:
        return batch, torch.ones(count)
    examples, weights = [], list[float]()
    for (stretch, relations, attributes), own in zip(batch, lengths, strict=True):
        related = zip((relations == 1).flatten(1).any(1).tolist(), own, strict=True)
        chances = [1 if is_related else min(1, budget / count / length) for is_related, length in related]
        kept = [index for index, chance in enumerate(chances) if rng.random() < chance]
        examples.append(
            Example(replace(stretch, pairs=[stretch.pairs[at] for at in kept]), relations[kept], attributes)
        )
        weights += [1 / chances[at] for at in kept]
    return examples, torch.tensor(weights)
