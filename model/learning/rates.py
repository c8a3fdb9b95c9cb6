"""Estimating how often each annotator misses and invents a span, with no truth to go by (Dawid and Skene, 1979)."""

from collections.abc import Iterable, Mapping

import numpy as np

from .. import constants
from .vote import Poll, Rates

_ROUNDS = 30  # of expectation and maximisation
_PRIOR_PRECISION = 4  # of the offset and of the model's factor


def estimate(polls: Iterable[Poll], doubted: Mapping[str, float] = {}) -> Rates:
    """Each span that somebody has marked is right or wrong, and the model's log-odds say which it is a priori.

    A span that everybody missed is never seen. So each one that is seen also stands for as many unseen ones as the
    rates imply. Without that, two annotators would seem to invent whatever they do not agree on.

    `doubted` has the weights of voters whose other work is careless. Until the polls say more, a mark of theirs is
    taken to count for so much of another's.
    """
    items = [(poll, span, count) for poll in polls if poll.ballots[1:] for span, count in sorted(poll.spans.items())]
    heard = sorted(
        (index, poll.ballots[at].voter, at in count.given)
        for index, (poll, _, count) in enumerate(items)
        for at in count.given | count.lacking
    )
    if not heard:
        return Rates()
    item, names, has_marked = map(np.array, zip(*heard, strict=True))
    voters, voter = np.unique(names, return_inverse=True)
    known = np.array([(1, poll.by_model.get(span, 0)) for poll, span, _ in items], float)
    expected = np.array([constants.UNHEARD_LOG_ODDS, constants.USUAL_MODEL_VOTE * known[:, 1].any()])
    # The chance of a mark: on a span that is right, and on one that is wrong.
    usual = np.array([1 - constants.USUAL_RATES[0], constants.USUAL_RATES[1]])
    marking, team, factors = np.tile(usual, (len(voters), 1)), usual, expected  # (voters, 2), (2,), (2,)
    trust = np.array([doubted.get(name, 1) for name in voters])

    def by(group: np.ndarray, values: np.ndarray) -> np.ndarray:
        return np.stack([np.bincount(group, column) for column in values.T], 1)

    for _ in range(_ROUNDS):
        seen = by(item, np.log(np.where(has_marked[:, None], marking[voter], 1 - marking[voter])))  # (items, 2)
        noticed = 1 - np.exp(by(item, np.log(1 - marking[voter])))  # the chance that anybody marks such a span
        right = _chance(known @ factors + seen[:, 0] - seen[:, 1])
        kinds = np.stack([right, 1 - right], 1)
        marks, chances = by(voter, kinds[item] * has_marked[:, None]), by(voter, (kinds / noticed)[item])
        team = _shrunk(marks.sum(0), chances.sum(0), usual)
        marking = _shrunk(marks, chances, team[0] * (team / team[0]) ** trust[:, None])
        prior = _chance(known @ factors + np.log(noticed[:, 0] / noticed[:, 1]))
        slope = known.T @ (right - prior) - _PRIOR_PRECISION * (factors - expected)
        curvature = (known.T * prior * (1 - prior)) @ known + _PRIOR_PRECISION * np.eye(2)
        factors = factors + np.linalg.solve(curvature, slope).clip(-1, 1)
    people = {str(name): _as_rates(each) for name, each in zip(voters, marking, strict=True)}
    offset, model = factors.round(3).tolist()
    return Rates(people=people, team=_as_rates(team), offset=offset, model=max(model, 0))


def _shrunk(marks: np.ndarray, chances: np.ndarray, towards: np.ndarray) -> np.ndarray:
    """The share of the chances that were taken, after adding some marks at the rate `towards`."""
    return (marks + constants.RATE_PRIOR_SPANS) / (chances + constants.RATE_PRIOR_SPANS / towards)


def _as_rates(marking: np.ndarray) -> tuple[float, float]:
    missing, inventing = np.array([1 - marking[0], marking[1]]).clip(1e-4, 1 - 1e-4).round(4).tolist()
    return missing, inventing


def _chance(log_odds: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(log_odds / 2)) / 2
