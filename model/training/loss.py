"""What training minimises."""

from collections import defaultdict
from functools import lru_cache

import torch
from torch import Tensor
from torch.nn import functional

from ..devices import send
from ..runtime.cells import SpanClass
from ..runtime.tagger import Tagger
from .examples import Example


def loss(tagger: Tagger, batch: list[Example]) -> Tensor:
    """The cross-entropy of all cells (Cui and Joe, Eq. 5) and any edge loss, summed over the windows."""
    spans, edges = tagger.logits([example.window for example in batch])
    classes, depth = tuple(tagger.classes), spans.shape[1]
    right = torch.cat([_right_classes(classes, example.unknown)[example.targets(depth)] for example in batch])
    weights = torch.cat([torch.full((len(each.window.segment), 1), float(each.weight.whole)) for each in batch])
    weights = send(weights, spans.device)
    cells = -spans.log_softmax(-1).masked_fill(~send(right, spans.device), -torch.inf).logsumexp(-1)
    total = (cells * weights).sum()
    if edges is not None:
        wanted = send(torch.cat([example.edges(classes) for example in batch]), edges.device)
        missed = functional.binary_cross_entropy_with_logits(edges, wanted, (wanted >= 0) * weights, reduction="sum")
        total = total + tagger.preset.edge_loss * missed
    return total


@lru_cache(maxsize=64)
def _right_classes(classes: tuple[SpanClass, ...], unknown: frozenset[str]) -> Tensor:
    """For each target, and lastly for `IGNORED`: the classes that add to it only labels which nobody looked for."""

    known = {each: frozenset(each.labels) - unknown for each in classes}
    alike = defaultdict(list)
    for index, each in enumerate(classes):
        alike[known[each]].append((index, each))
    right = torch.zeros(len(classes) + 1, len(classes), dtype=torch.bool)
    right[-1] = True
    for row, target in enumerate(classes):
        for column, each in alike[known[target]]:
            if set(target.labels) <= set(each.labels) and (each.inside == target.inside or not target.labels):
                right[row, column] = True
    return right
