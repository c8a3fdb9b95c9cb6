"""Each source's record: how often annotators kept its spans, by label and by what the other sources said."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from .. import constants
from ..text import Span
from .source import MODEL


class Context(StrEnum):
    """Where a proposed span stands among the others. A source may be right in one of these and wrong in another."""

    BACKED = "backed"  # another source proposes it too, or annotators have marked its phrase so
    RIVAL = "rival"  # another source has another label there, or a span that crosses it
    INSIDE = "inside"  # it lies inside a longer one
    PART = "part"  # it seems to be part of a longer name
    UNSURE = "unsure"  # none of those, and its source has doubts
    ALONE = "alone"


_LOG_ODDS = {
    Context.BACKED: 1.5,
    Context.RIVAL: -0.7,
    Context.INSIDE: -0.6,
    Context.PART: -0.7,
    Context.UNSURE: -0.7,
    Context.ALONE: 0,
}
"""What each context is taken to change, until it has been seen."""


class Proposal(NamedTuple):
    span: Span
    source: str
    context: Context


class Outcome(NamedTuple):
    """How many of a source's proposals of one kind a task had, and how many the annotator ended with."""

    source: str
    label: str
    context: str
    proposed: int
    right: int


def outcomes(judged: Iterable[tuple[str, str, str, bool]]) -> list[Outcome]:
    """From each proposal's source, label and context, and whether it was right."""
    counts = Counter(judged)
    kinds = dict.fromkeys(each[:3] for each in counts)
    return [Outcome(*kind, counts[*kind, True] + counts[*kind, False], counts[*kind, True]) for kind in kinds]


class Record:
    """Proposals count whether or not they were shown, so a source that has been silenced can win its place back."""

    def __init__(self, newest_first: Sequence[Sequence[Outcome]] = ()) -> None:
        """Each item has the outcomes of one task."""
        self._tasks = newest_first
        self._counts: dict[tuple[str, str | None, str | None], tuple[float, float]] = defaultdict(lambda: (0, 0))
        for age, task in enumerate(newest_first):
            weight = constants.RECORD_DECAY**age
            for source, label, context, proposed, right in task:
                for key in ((source, of, within) for of in (None, label) for within in (None, context)):
                    self._counts[key] = self._counts[key][0] + weight * proposed, self._counts[key][1] + weight * right

    def precision(self, source: str, label: str, context: Context) -> float:
        """Few cases say little, so each figure is shrunk towards the more general one (empirical Bayes)."""

        def shrunk(prior: float, label: str | None, context: str | None) -> float:
            proposed, right = self._counts.get((source, label, context), (0, 0))
            return (right + constants.RECORD_PRIOR_SPANS * prior) / (proposed + constants.RECORD_PRIOR_SPANS)

        overall = shrunk(constants.FIRST_PRECISION, None, None)
        shift = _LOG_ODDS[context] - constants.DOUBT_OF_THE_MODEL * (source == MODEL and context != Context.BACKED)
        in_context = shrunk(_moved(overall, shift), None, context)
        return shrunk(_moved(in_context, _logit(shrunk(overall, label, None)) - _logit(overall)), label, context)

    def is_matched(self, source: str) -> bool:
        """Whether the project's own model would have saved as many edits as this source, in its latest tasks."""
        asked = [task for task in self._tasks if any(each.source == source for each in task)]
        saved = Counter[str]()
        for each in (each for task in asked[: constants.TASKS_TO_RETIRE] for each in task):
            saved[each.source] += 2 * each.right - each.proposed
        return len(asked) >= constants.TASKS_TO_RETIRE and saved[MODEL] >= max(saved[source], 1)


def _logit(share: float) -> float:
    return math.log(share / (1 - share))


def _moved(share: float, log_odds: float) -> float:
    return 1 / (1 + math.exp(-_logit(share) - log_odds))
