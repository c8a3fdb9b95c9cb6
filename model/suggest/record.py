"""Each source's record: how many spans it proposed, shown or not, and how many of them annotators kept."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .. import constants
from ..scoring.features import MEMORY, MODEL, Candidate


class Outcome(NamedTuple):
    """Of one source's spans with one label, in one task."""

    source: str
    label: str
    proposed: int
    right: int


def backers(candidate: Candidate) -> tuple[str, ...]:
    """The sources that answer for a span. The network does so only for those that it finds likely."""
    is_likely = not candidate.features.keys().isdisjoint(("model_for", "taught_for"))
    return tuple(name for name in candidate.span.sources if name != MODEL or is_likely)


def credited(candidate: Candidate) -> list[str]:
    """The sources on whose record a span goes."""
    return [name for name in backers(candidate) if name != MEMORY]


def outcomes(judged: Iterable[tuple[str, str, bool]]) -> list[Outcome]:
    """From each proposal's source and label, and whether it was kept."""
    counts = Counter(judged)
    kinds = dict.fromkeys(each[:2] for each in counts)
    return [Outcome(*kind, counts[*kind, True] + counts[*kind, False], counts[*kind, True]) for kind in kinds]


def is_matched(source: str, newest_first: Iterable[Sequence[Outcome]]) -> bool:
    """Whether the project's own model would have saved as many edits as this source, in its latest tasks."""
    asked = [task for task in newest_first if any(each.source == source for each in task)]
    saved = Counter[str]()
    for each in (each for task in asked[: constants.TASKS_TO_RETIRE] for each in task):
        saved[each.source] += 2 * each.right - each.proposed
    return len(asked) >= constants.TASKS_TO_RETIRE and saved[MODEL] >= max(saved[source], 1)
