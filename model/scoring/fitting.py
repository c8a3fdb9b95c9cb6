"""Fitting the scorer's weights to what annotators kept, with a Gaussian prior."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from .. import constants
from .features import SIDES, Features, counted, side_of
from .scorer import Scorer, prior


class Row(NamedTuple):
    """Something that was proposed for a text before the text was learned, and what became of it."""

    features: Features
    is_kept: bool


class Rows:
    """The rows of one text, as a sparse table. It is made once, as each later fit reads it again."""

    def __init__(self, rows: Iterable[Row]) -> None:
        columns, cells, kept = dict[str, int](), list[tuple[int, int, float]](), list[bool]()
        for index, (features, is_kept) in enumerate(rows):
            cells += [(index, columns.setdefault(name, len(columns)), at) for name, at in counted(features).items()]
            kept.append(is_kept)
        table = np.array(cells).reshape(-1, 3)
        self.rows, self.columns, self.values = table[:, 0].astype(int), table[:, 1].astype(int), table[:, 2]
        self.names, self.kept = [*columns], np.array(kept, float)


def deviation_of(name: str) -> float:
    """How far a project's weight is expected to lie from the prior's."""
    return constants.COMMON_DEVIATION if name in SIDES else constants.OWN_DEVIATION


def of_a_project(newest_first: Sequence[Rows]) -> Scorer:
    """From the rows of its latest tasks, of which the later weigh more."""
    return fit(prior(), [(each, constants.ROW_DECAY**age) for age, each in enumerate(newest_first)])


def fit(start: Scorer, texts: Sequence[tuple[Rows, float]], deviation: Callable[[str], float] = deviation_of) -> Scorer:
    """The likeliest weights, given each text's rows with their weight, and `start` as the prior's mean.

    No weight leaves its feature's side.
    """
    names = sorted({name for rows, _ in texts for name in rows.names})
    if not names:
        return start
    from scipy import optimize, sparse, special  # which takes half a second, and only fitting needs it

    column = {name: index for index, name in enumerate(names)}
    firsts = np.cumsum([0, *(len(rows.kept) for rows, _ in texts)])
    at_rows = np.concatenate([rows.rows + first for (rows, _), first in zip(texts, firsts, strict=False)])
    at_columns = np.concatenate([np.array([column[n] for n in rows.names], int)[rows.columns] for rows, _ in texts])
    values, kept = (np.concatenate([getattr(rows, part) for rows, _ in texts]) for part in ("values", "kept"))
    weight = np.repeat([weight for _, weight in texts], np.diff(firsts))
    mean = np.array([start.weights.get(name, 0) for name in names])
    precision = np.array([deviation(name) ** -2 for name in names])
    # Each weight is measured in units of its own uncertainty, so that the search takes few steps.
    unit = (precision + np.bincount(at_columns, weight[at_rows] * values**2, len(names)) / 8) ** -0.5
    table = sparse.csr_array((values * unit[at_columns], (at_rows, at_columns)), (len(kept), len(names)))

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds, away = table @ point, point * unit - mean
        of_rows = weight @ (np.logaddexp(0, log_odds) - kept * log_odds)
        slope = (weight * (special.expit(log_odds) - kept)) @ table
        return of_rows + precision @ away**2 / 2, slope + precision * away * unit

    bounds = [[edge and edge / size for edge in side_of(name).value] for name, size in zip(names, unit, strict=True)]
    best = optimize.minimize(loss, mean / unit, method="L-BFGS-B", jac=True, bounds=bounds, options={"gtol": 0.02})
    return Scorer(weights=start.weights | dict(zip(names, (best.x * unit).round(3).tolist(), strict=True)))
