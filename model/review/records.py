"""Each annotator's record, as a lead is shown it, and the weight that their work gets."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from enum import StrEnum
from itertools import permutations
from statistics import median
from typing import Any, NamedTuple

from .. import constants
from ..learning.vote import agreement
from ..text import Score, with_interval
from ..text.intervals import share_interval
from ..text.odds import log_odds
from .annotations import AnnotatedText, Annotator, Effort
from .comparing import Excess, Tally, error_prone, steadiness
from .findings import Checked
from .habits import accepting_unread


class Concern(StrEnum):
    ERRORS = "errors"  # clearly more than the colleagues'
    OWN_RULES = "own_rules"  # differs from the colleagues as much, but may follow other guidelines
    UNREAD = "unread"  # accepts suggestions without reading them


class Named(NamedTuple):
    concern: Concern
    evidence: Excess | None

    @property
    def can_be_mended(self) -> bool:
        """Not where the errors are the model's own, or where so little is right that the model would teach itself."""
        found = self.evidence if self.concern is Concern.ERRORS else None
        return found is not None and found.observed - found.expected <= constants.MOST_TO_MEND * found.chances

    @property
    def weight(self) -> float:
        """In the vote: the log-odds of being right, against the colleagues' (Nitzan and Paroush, 1982)."""
        least, most = constants.WEIGHTS
        if self.concern is Concern.OWN_RULES or self.evidence is None:
            return 1
        if self.concern is Concern.UNREAD:
            return least
        rates = (min(max(count / self.evidence.chances, 0.01), 0.49) for count in self.evidence[:2])
        own, usual = (log_odds(1 - rate) for rate in rates)
        return round(min(max(own / usual, least), most), 1)


def name_annotators(
    texts: Sequence[AnnotatedText], errors: Sequence[Tally], efforts: Sequence[Effort]
) -> dict[Annotator, Named]:
    """One who accepts everything agrees with the model best of all, so nobody's errors are measured against them.

    A careless person changes good suggestions too, so nobody's edits are measured against someone who is erratic.
    """
    steady = ((who, steadiness(texts, who, ())) for who in error_prone(errors, ()))
    erratic = {who for who, share in steady if share is not None and share < constants.ERRATIC}
    unread = accepting_unread([each for each in efforts if each.annotator not in erratic])
    named = {who: Named(Concern.UNREAD, evidence) for who, evidence in unread.items()}
    differing = error_prone(errors, named)
    for who, (evidence, is_of_the_time) in differing.items():
        share = steadiness(texts, who, {*unread, *differing})
        # Without colleagues of the same time, only being unsteady shows that the guidelines have not changed.
        has_rules = not is_of_the_time if share is None else share >= constants.STEADY
        named[who] = Named(Concern.OWN_RULES if has_rules else Concern.ERRORS, evidence)
    return named


def records(
    texts: Sequence[AnnotatedText],
    errors: Iterable[Tally],
    efforts: Iterable[Effort],
    work: Iterable[Checked],
    named: Mapping[Annotator, Named],
) -> list[dict[str, Any]]:
    """Those who are named come first, and then the highest error rate."""
    tasks, spans = defaultdict(set), Counter[Annotator]()
    for text in texts:
        for annotation in text.annotations:
            tasks[annotation.annotator].add(text.task)
            spans[annotation.annotator] += len(annotation.document.spans)
    counts, seconds = defaultdict(list), defaultdict[Annotator, list[float]](list)
    kinds = defaultdict[Annotator, Counter[str]](Counter)
    for tally in errors:
        counts[tally.annotator].append(tally[1:])
    for effort in efforts:
        seconds[effort.annotator] += [effort.seconds] if effort.seconds else []
    for annotation, discrepancies in work:
        kinds[annotation.annotator].update(str(each.kind) for each in discrepancies if each.score >= constants.LIKELY)
    agreed = _agreements(texts)
    rows = [
        {"id": who, "tasks": len(tasks[who]), "spans": spans[who]}
        | _error_rate(counts[who], named.get(who))
        | {
            "errors": dict(kinds[who].most_common()),
            "agreement": with_interval(agreed[who, False].values()) if agreed[who, False] else None,
            "ground_truth": with_interval(agreed[who, True].values()) if agreed[who, True] else None,
            "seconds": median(seconds[who]) if seconds[who] else None,
            "concern": str(named[who].concern) if who in named else None,
        }
        for who in tasks
    ]
    return sorted(rows, key=lambda row: (row["concern"] is None, -row["error_rate"]))


def _error_rate(counts: Sequence[tuple[float, float]], named: Named | None) -> dict[str, Any]:
    """The model cannot see its own errors in suggestions accepted unread, but the edits left undone show them."""
    rate = sum(count for count, _ in counts) / (sum(chances for _, chances in counts) or 1)
    interval = share_interval(counts)
    if named and named.concern is Concern.UNREAD and (found := named.evidence):
        undone, margin = (found.expected - found.observed) / found.chances, 1.96 * found.error / found.chances
        if undone > rate:
            rate, interval = undone, (max(0, undone - margin), min(1, undone + margin))
    return {"error_rate": rate, "error_interval": list(interval)}


def _agreements(texts: Iterable[AnnotatedText]) -> dict[tuple[Annotator, bool], dict[Hashable, Score]]:
    """By annotator, and by whether it is with a ground truth or with a colleague: the score of each shared task."""
    found: dict[tuple[Annotator, bool], dict[Hashable, Score]] = defaultdict(lambda: defaultdict(Score))
    for text in texts:
        for own, other in permutations(text.annotations, 2):
            if not own.ground_truth and (other.ground_truth or own.annotator != other.annotator):
                score = sum(agreement([each.document.with_details(()) for each in (other, own)]).values(), Score())
                found[own.annotator, other.ground_truth][text.task] += score
    return found
