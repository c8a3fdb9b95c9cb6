"""How suggestions affect annotators: who accepts them unread, and how far they change people's labels and speed."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from .. import constants
from ..learning.edits import Edits
from ..text import Score, with_interval
from ..text.intervals import Ratio, middle, resampled_ratio
from .annotations import Annotator, Effort
from .comparing import Excess, Tally, excess_at_the_time

_BLIND = object()  # stands for everyone who worked without seeing the suggestions


def accepting_unread(efforts: Sequence[Effort]) -> dict[Annotator, Excess | None]:
    """Those who leave undone most of the edits that suggestions need.

    Few edits alone prove nothing, as the suggestions may be good. What they need is known from colleagues at the same
    time, and from tasks that were served blind. Without either, only a pace at which nobody can read tells, and then
    there is no count.
    """
    tallies = [
        Tally(_BLIND if each.blind else each.annotator, _changed(each.edits), _met(each.edits))
        for each in efforts
        if each.edits
    ]
    named: dict[Annotator, Excess | None] = {}
    for annotator in {each.annotator for each in tallies} - {None, _BLIND}:
        if found := excess_at_the_time(tallies, annotator):
            most = min(constants.SHARE_OF_EDITS * found.expected, constants.FEW_EDITS * found.chances)
            if found.observed <= most and -found.sureness >= constants.SURE_TO_NAME:
                named[annotator] = found
        elif _is_too_fast([each for each in efforts if each.annotator == annotator and not each.blind]):
            named[annotator] = None
    return named


def _changed(edits: Edits) -> int:
    return edits.relabelled + edits.moved + edits.deleted + edits.added


def _met(edits: Edits) -> int:
    return edits.accepted + _changed(edits)


def _is_too_fast(efforts: Sequence[Effort]) -> bool:
    hasty = [
        not each.edits.edits and each.words > constants.FASTEST_READING * each.seconds
        for each in efforts
        if each.edits and each.seconds is not None
    ]
    return len(hasty) >= constants.TASKS_TO_TELL and sum(hasty) >= constants.SHARE_OF_HASTY * len(hasty)


def blind_trial(efforts: Sequence[Effort], ignoring: Collection[Annotator]) -> dict[str, Any] | None:
    """Tasks served without suggestions against the other held-out ones. Both are random samples of the same time.

    `sway` is how much better the suggestions look where people saw them. `speed_up` compares the times for a word.
    """
    measured = [each for each in efforts if each.edits and each.held_out and each.annotator not in ignoring]
    first = next((index for index, each in enumerate(measured) if each.blind), None)
    if first is None:
        return None
    recent = measured[first:][-constants.TRIAL_TASKS :]
    blind, shown = ([each for each in recent if each.blind == side] for side in (True, False))
    if not blind:
        return None
    trial = {"tasks": len(blind), "score": with_interval(_scores(blind)), "sway": None, "speed_up": None}
    agreed = [[(2 * each.correct, each.gold + each.predicted) for each in _scores(side)] for side in (shown, blind)]
    trial["sway"] = _contrast(np.subtract, agreed)
    timed = [[(_seconds(each), each.words) for each in side if each.seconds] for side in (blind, shown)]
    trial["speed_up"] = _contrast(np.divide, timed)
    return trial


def _scores(efforts: Sequence[Effort]) -> list[Score]:
    all_edits = (each.edits for each in efforts if each.edits)
    return [Score(edits.spans, _met(edits) - edits.added, edits.accepted) for edits in all_edits]


def _seconds(effort: Effort) -> float:
    """Label Studio's clock runs on while someone is at lunch."""
    return min(effort.seconds or 0, constants.LONGEST_TASK_SECONDS + effort.words)


def _contrast(operation: np.ufunc, pair: Sequence[Sequence[Ratio]]) -> dict[str, Any] | None:
    sides = [[task for task in side if task[1]] for side in pair]
    if min(map(len, sides)) < constants.TASKS_TO_CONTRAST:
        return None
    value = operation(*(sum(part for part, _ in side) / sum(whole for _, whole in side) for side in sides))
    samples = operation(*(resampled_ratio(side, seed) for seed, side in enumerate(sides)))
    return {"value": float(value), "interval": list(middle(samples))}
