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
    targets = [example.targets(depth) for example in batch]
    right = torch.cat([_right_classes(classes, each.unknown)[its] for each, its in zip(batch, targets, strict=True)])
    weights = torch.cat([torch.tensor(each.weight).float().expand(len(each.window.segment), 2) for each in batch])

    def weighted(is_unmarked: Tensor) -> Tensor:  # (tokens, columns)
        return send(weights[:, :1] * torch.where(is_unmarked, weights[:, 1:], 1), spans.device)

    cells = -spans.log_softmax(-1).masked_fill(~send(right, spans.device), -torch.inf).logsumexp(-1)
    total = (cells * weighted(torch.cat(targets) == 0)).sum()
    if edges is not None:
        wanted = torch.cat([example.edges(classes) for example in batch])
        counted, wanted = weighted(wanted == 0) * send(wanted >= 0, edges.device), send(wanted, edges.device)
        missed = functional.binary_cross_entropy_with_logits(edges, wanted, counted, reduction="sum")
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
