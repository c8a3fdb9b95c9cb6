"""Spans to the pyramid's cells and back (Wang et al., ACL 2020, section 3.1).

A *cell* is a first token and a layer; layer n, counted from zero, holds the spans of n + 1 tokens. A cell's class is
the set of labels on its span. The top layer is the remedy for longer entities: one of them *begins* in the cell of its
first tokens and is *inside* each following cell that it covers.
"""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import torch
from torch import Tensor

from ..text import Document, Span, Token, trim


class SpanClass(NamedTuple):
    """A class of the softmax: the labels of a cell's span, and whether the cell is inside a longer entity."""

    labels: tuple[str, ...]
    inside: bool = False


OUTSIDE = SpanClass(())


class SpanProbabilities(NamedTuple):
    """The network's output for a text, before it is decoded to spans."""

    text: str
    tokens: list[Token]
    cells: Tensor  # the probability of each class: (tokens, depth, classes)
    choice_errors: float = 0  # that are expected among the choices for the whole text


@dataclass
class GoldCells:
    """A document's spans as cells, and what did not fit."""

    cells: dict[tuple[int, int], SpanClass] = field(default_factory=dict)
    unsure: set[tuple[int, int]] = field(default_factory=set)  # nearest to a span left out, so not taught as outside
    unknown: frozenset[str] = frozenset()
    kept: int = 0
    left_out: Counter[str] = field(default_factory=Counter)  # by reason


def to_cells(document: Document, tokens: Sequence[Token], depth: int) -> GoldCells:
    """Place each span, trimmed of white space, in the pyramid."""
    gold = GoldCells(unknown=document.unknown)
    starts, ends = [token.start for token in tokens], [token.end for token in tokens]
    labels: dict[tuple[int, int], set[str]] = defaultdict(set)
    for span in set(document.spans):
        if span.start < 0 or span.end > len(document.text):
            gold.left_out["outside the text"] += 1
            continue
        start, end = trim(document.text, span.start, span.end)
        first, last = bisect_right(ends, start), bisect_left(starts, end) - 1
        if start >= end or first > last:
            gold.left_out["empty or blank"] += 1
        elif (starts[first], ends[last]) != (start, end):
            gold.left_out["starting or ending inside a word or number"] += 1
            gold.unsure.update(_cells(first, last, depth))
        else:
            labels[first, last].add(span.label)
    for first, last in sorted(labels, key=lambda ends: (ends[0] - ends[1], ends)):  # longest first
        cells, names = _cells(first, last, depth), tuple(sorted(labels[first, last]))
        if any(cell in gold.cells for cell in cells):
            gold.left_out[f"sharing {depth} or more tokens with another long span"] += len(names)
        else:
            gold.cells |= {cell: SpanClass(names, inside=index > 0) for index, cell in enumerate(cells)}
            gold.kept += len(names)
    return gold


def _cells(first: int, last: int, depth: int) -> list[tuple[int, int]]:
    layer = min(last - first, depth - 1)
    return [(start, layer) for start in range(first, last - layer + 1)]


def collect_classes(golds: Iterable[GoldCells], first: Sequence[SpanClass] = (OUTSIDE,)) -> list[SpanClass]:
    """The `first` classes, and any others that occur."""
    return [*first, *sorted({each for gold in golds for each in gold.cells.values()} - set(first))]


def to_spans(
    probabilities: Tensor,
    classes: Sequence[SpanClass],
    tokens: Sequence[Token],
    threshold: float | Literal["argmax"],
    rivals: int = 1,
    lowest: float = 1,
) -> list[Span]:
    """Read spans off a (tokens, depth, classes) table.

    A cell offers the labels of its likeliest class that begins a span, or of so many `rivals`. Each label is scored by
    all the classes that hold it, averaged over the span's cells. With "argmax", as in the papers, only a cell's
    likeliest class counts. A cell under the `threshold` still begins a span from the `lowest` score, and has its own.
    """
    if threshold == "argmax":
        probabilities, threshold = probabilities * (probabilities == probabilities.amax(-1, keepdim=True)), 1e-9
    (length, depth, _), lowest = probabilities.shape, min(lowest, threshold)
    begins = torch.tensor([bool(each.labels) and not each.inside for each in classes])
    beginning = probabilities * begins
    cells = (beginning.sum(-1) >= lowest) & ~past_the_end(length, depth)
    table = probabilities.numpy()  # which gives single numbers far faster

    holding = defaultdict(list)
    for index, each in enumerate(classes):
        for label in each.labels:
            holding[label, each.inside].append(index)

    def score(first: int, layer: int, label: str, inside: bool = False) -> float:
        return sum(table.item(first, layer, index) for index in holding[label, inside])

    spans = []
    best = beginning[cells].topk(min(rivals, len(classes))).indices
    for (first, layer), likeliest in zip(cells.nonzero().tolist(), best.tolist(), strict=True):
        for label in {label for index in likeliest for label in classes[index].labels}:
            scores = [score(first, layer, label)]
            if scores[0] < lowest:
                continue
            for following in range(first + 1, length - layer) if layer == depth - 1 else ():
                going_on = score(following, layer, label, inside=True)
                if going_on < max(threshold, score(following, layer, label)):
                    break
                scores.append(going_on)
            last = first + layer + len(scores) - 1
            mean = sum(scores) / len(scores) if scores[0] >= threshold else scores[0]
            spans.append(Span(tokens[first].start, tokens[last].end, label, min(1.0, mean)))
    return sorted(spans)


def past_the_end(length: int, depth: int) -> Tensor:
    """Which cells hold no span, in a text of `length` tokens."""
    return torch.arange(length)[:, None] + torch.arange(depth) >= length


def scored(spans: Iterable[Span], probabilities: SpanProbabilities, classes: Sequence[SpanClass]) -> list[Span]:
    """These spans with the scores of their first cells, however low. Any that the model cannot give are left out."""
    firsts = {token.start: index for index, token in enumerate(probabilities.tokens)}
    lasts = {token.end: index for index, token in enumerate(probabilities.tokens)}
    found = []
    for span in spans:
        holding = [index for index, each in enumerate(classes) if span.label in each.labels and not each.inside]
        if holding and span.start in firsts and span.end in lasts:
            first = firsts[span.start]
            layer = min(lasts[span.end] - first, probabilities.cells.shape[1] - 1)
            found.append(replace(span, score=min(1.0, float(probabilities.cells[first, layer, holding].sum()))))
    return found
