"""95% intervals, by resampling whole tasks (the bootstrap). Spans of one task are too much alike to count singly."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from .. import constants

Interval = tuple[float, float]
Ratio = tuple[float, float]
"""One task's part of a numerator, and its part of the denominator."""


def share_interval(tasks: Iterable[Ratio]) -> Interval:
    """For a share from 0 to 1, such as an F1 or an error rate.

    Two average tasks are added, one all right and one all wrong (as by Agresti and Caffo, 2000). Without them the
    interval is too narrow for a few tasks, and has no width where all were right.
    """
    return _share_interval(tuple(sorted(Counter(task for task in tasks if task[1]).items())))


@lru_cache(maxsize=4096)
def _share_interval(counted: tuple[tuple[Ratio, int], ...]) -> Interval:
    if not counted:
        return 0.0, 1.0
    tasks = Counter(dict(counted))
    part, whole = np.average(list(tasks), axis=0, weights=list(tasks.values()))
    tasks.update([(0, whole), (whole, whole)])
    low, high = middle(resampled_ratio(tasks.elements()))
    return float(min(low, part / whole)), float(max(high, part / whole))


def resampled_ratio(tasks: Iterable[Ratio], seed: int = 0) -> np.ndarray:
    """The ratio of the sums, in each of many samples that are drawn from the tasks with replacement."""
    parts, wholes = resampled_sums(tasks, seed).T
    return parts / np.maximum(wholes, 1e-9)


def resampled_sums(tasks: Iterable[tuple[float, ...]], seed: int = 0) -> np.ndarray:
    """(samples, columns). Tasks with the same figures are drawn together, so a large project costs no more."""
    alike = Counter(tasks)
    chances = np.array(list(alike.values())) / alike.total()
    return np.random.default_rng(seed).multinomial(alike.total(), chances, constants.RESAMPLES) @ np.array(list(alike))


def middle(samples: np.ndarray, one_of: int = 1) -> Interval:
    """Where it is `one_of` several intervals, each is wider, so that all hold together at 95% (Bonferroni)."""
    low, high = np.quantile(samples, [0.025 / one_of, 1 - 0.025 / one_of]).round(4).tolist()
    return low, high
