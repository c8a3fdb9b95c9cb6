"""What the network is taught: a window, and the classes of the cells that start in its segment."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..runtime.cells import GoldCells, SpanClass, past_the_end
from ..runtime.windows import Window
from ..text import Weight

IGNORED = -1
"""The target of a cell that training learns nothing from."""


class Mark(NamedTuple):
    """A cell that is not outside every entity: a range of a window's tokens, and its class or `IGNORED`."""

    start: int
    stop: int
    target: int

    def moved(self, by: int) -> "Mark":
        return Mark(self.start + by, self.stop + by, self.target)

    def contains(self, other: "Mark") -> bool:
        return self.start <= other.start and other.stop <= self.stop

    def overlaps(self, other: "Mark") -> bool:
        return self.start < other.stop and other.start < self.stop


@dataclass(frozen=True)
class Example:
    window: Window
    marks: list[Mark]
    unknown: frozenset[str] = frozenset()  # labels that may be missing from the marks
    weight: Weight = Weight()  # noqa: RUF009 (a tuple)
    doubtful: np.ndarray | None = None  # for each token: whether it may be in an entity that is not marked

    def targets(self, depth: int) -> Tensor:
        """The class of each cell: (tokens of the segment, depth)."""
        targets = past_the_end(len(self.window), depth).numpy() * IGNORED  # numpy sets single items far faster
        if self.doubtful is not None:
            targets[self._cells_in_doubt(depth)] = IGNORED
        for start, stop, target in self.marks:
            targets[start, stop - start - 1] = target
        return torch.from_numpy(targets[self.window.own])

    def _cells_in_doubt(self, depth: int) -> np.ndarray:
        """Those that begin with a token in doubt and end with one that is in doubt or marked, or the reverse."""
        assert self.doubtful is not None
        likely = self.doubtful.copy()
        for start, stop, _ in self.marks:
            likely[start:stop] = True
        last = np.minimum(np.arange(len(likely))[:, None] + np.arange(depth), len(likely) - 1)
        return (self.doubtful[:, None] & likely[last]) | (likely[:, None] & self.doubtful[last])

    def edges(self, classes: Sequence[SpanClass]) -> Tensor:
        """Whether each token starts, ends or lies in a span of each class: (tokens of the segment, 3 * classes)."""
        edges = np.zeros((len(self.window), 3, len(classes)), np.float32)
        edges[:, :, [not self.unknown.isdisjoint(each.labels) for each in classes]] = IGNORED
        if self.doubtful is not None:
            edges[self.doubtful] = IGNORED
        for start, stop, target in self.marks:
            if target != IGNORED:
                edges[start, 0, target] = edges[stop - 1, 1, target] = edges[start:stop, 2, target] = 1
        return torch.from_numpy(edges[self.window.own]).flatten(1)


def make_examples(
    gold: GoldCells, classes: Sequence[SpanClass], windows: Iterable[Window], weight: Weight | None = None
) -> list[Example]:
    targets = dict.fromkeys(gold.unsure, IGNORED) | {cell: classes.index(each) for cell, each in gold.cells.items()}
    starting_at = defaultdict(list)
    for (first, layer), target in sorted(targets.items()):
        starting_at[first].append(Mark(first, first + layer + 1, target))
    examples = []
    for window in windows:
        shift = window.left_margin - window.segment.start
        marks = [mark.moved(shift) for first in window.segment for mark in starting_at[first]]
        examples.append(Example(window, marks, gold.unknown, weight or Weight()))
    return examples


class Swapper:
    """Makes new examples by putting entities, with those nested in them, in the place of others.

    It moves their frozen vectors, so nothing is encoded again. The label is drawn first, which gives rare ones a turn.
    """

    def __init__(self, examples: Iterable[Example], depth: int, share: float, rng: random.Random) -> None:
        self._depth, self._share, self._rng = depth, share, rng
        by_class = defaultdict(list)
        for example in examples if share else ():
            for mark in example.marks:
                if self._is_whole(example, mark):
                    by_class[mark.target].append((example, mark))
        self._entities = list(by_class.values())

    def __call__(self, example: Example) -> Example:
        if example.weight.is_partial:  # its doubts would have to move too
            return example
        free = [mark for mark in example.marks if self._entities and self._is_free(example, mark)]
        for mark in reversed(free):  # from the right, so that those still to come stay where they are
            if self._rng.random() < self._share:
                donor, entity = self._rng.choice(self._rng.choice(self._entities))
                if donor.unknown <= example.unknown and donor.weight.whole >= example.weight.whole:
                    example = _swapped(example, mark, donor, entity)
        return example

    def _is_whole(self, example: Example, mark: Mark) -> bool:
        """Whether it is an entity that ends in its segment, and not a cell of the remedy layer."""
        return mark.target != IGNORED and mark.stop - mark.start < self._depth and mark.stop <= example.window.own.stop

    def _is_free(self, example: Example, mark: Mark) -> bool:
        """Whether it can be taken out without tearing another span."""
        return self._is_whole(example, mark) and all(map(mark.contains, filter(mark.overlaps, example.marks)))


def _swapped(example: Example, old: Mark, donor: Example, new: Mark) -> Example:
    window, growth = example.window, (new.stop - new.start) - (old.stop - old.start)
    before, given, after = slice(old.start), slice(new.start, new.stop), slice(old.stop, None)
    vectors = torch.cat([window.vectors[before], donor.window.vectors[given], window.vectors[after]])
    words = window.words[before] + donor.window.words[given] + window.words[after]
    marks = [mark for mark in example.marks if mark.stop <= old.start]
    marks += [mark.moved(old.start - new.start) for mark in donor.marks if new.contains(mark)]
    marks += [mark.moved(growth) for mark in example.marks if mark.start >= old.stop]
    segment = range(window.segment.start, window.segment.stop + growth)
    return replace(example, window=Window(vectors, words, window.left_margin, segment), marks=marks)
