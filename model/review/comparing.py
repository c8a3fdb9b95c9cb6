"""Comparing an annotator with their colleagues. It needs no task that two people share."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from .. import constants
from ..text import Phrase, PhraseSet, tokenized
from .annotations import AnnotatedText, Annotation, Annotator


class Tally(NamedTuple):
    """Something counted in one annotation, out of so many chances. Lists of these are oldest first."""

    annotator: Annotator
    observed: float
    chances: float


class Excess(NamedTuple):
    """An annotator's count, against what their colleagues would have had in the same chances."""

    observed: float
    expected: float
    chances: float
    error: float  # the standard error of the difference

    @property
    def sureness(self) -> float:
        return (self.observed - self.expected) / self.error


def excess(tallies: Sequence[Tally], annotator: Annotator, ignoring: Collection[Annotator] = ()) -> Excess | None:
    """Against all of the colleagues' work. None if there is too little to compare."""
    return _excess([_counting(tallies, annotator, ignoring)], annotator)


def excess_at_the_time(
    tallies: Sequence[Tally], annotator: Annotator, ignoring: Collection[Annotator] = ()
) -> Excess | None:
    """The same, period by period, over the time in which both were at work (indirect standardisation)."""
    tallies = _counting(tallies, annotator, ignoring)
    sides = [[at for at, each in enumerate(tallies) if (each.annotator == annotator) == own] for own in (True, False)]
    if not all(sides):
        return None
    shared = tallies[max(side[0] for side in sides) : min(side[-1] for side in sides) + 1]
    chances = sum(each.chances for each in shared if each.annotator != annotator)
    count = min(max(int(chances / (2 * constants.CHANCES_TO_COMPARE)), 1), constants.PERIODS)
    return _excess([shared[n * len(shared) // count : (n + 1) * len(shared) // count] for n in range(count)], annotator)


def _counting(tallies: Sequence[Tally], annotator: Annotator, ignoring: Collection[Annotator]) -> list[Tally]:
    return [
        each for each in tallies if each.chances and (each.annotator == annotator or each.annotator not in ignoring)
    ]


def _excess(periods: Iterable[Sequence[Tally]], annotator: Annotator) -> Excess | None:
    observed = expected = variance = compared = 0.0
    for period in periods:
        own, others = ([each for each in period if (each.annotator == annotator) == side] for side in (True, False))
        if own and sum(each.chances for each in others) >= constants.CHANCES_TO_COMPARE:
            chances = sum(each.chances for each in own)
            (own_rate, own_variance), (rate, its_variance) = _rate(own), _rate(others)
            observed, expected, compared = observed + own_rate * chances, expected + rate * chances, compared + chances
            variance += (own_variance + its_variance) * chances**2
    return (
        Excess(observed, expected, compared, math.sqrt(variance)) if compared >= constants.CHANCES_TO_COMPARE else None
    )


def _rate(tallies: Sequence[Tally]) -> tuple[float, float]:
    """With its variance. Errors cluster in tasks, so that is at least the binomial one, and often more."""
    chances = sum(each.chances for each in tallies)
    rate = (count := sum(each.observed for each in tallies)) / chances
    share = min((count + 2) / (chances + 4), 0.5)
    clustered = sum((each.observed - rate * each.chances) ** 2 for each in tallies) / chances**2
    return rate, max(clustered, share * (1 - share) / chances)


class Differing(NamedTuple):
    excess: Excess
    is_of_the_time: bool  # whether it rests on colleagues of the same time


def error_prone(errors: Sequence[Tally], ignoring: Collection[Annotator]) -> dict[Annotator, Differing]:
    """Those who make clearly more errors than the rest. Once someone is named, the others are compared without them.

    After a change of guidelines, everyone's later work differs from the model. So only colleagues of the same time
    count, where there are enough.
    """
    named: dict[Annotator, Differing] = {}
    while True:
        before, aside = len(named), {*ignoring, *named}
        for annotator in {each.annotator for each in errors} - aside - {None}:
            found, same_time = excess(errors, annotator, aside), excess_at_the_time(errors, annotator, aside)
            if found and same_time and same_time.chances >= constants.SHARE_OF_SAME_TIME * found.chances:
                found = same_time
            if found and found.observed >= constants.TIMES_THE_ERRORS * found.expected:
                is_sure = found.sureness >= constants.SURE_TO_NAME
                named |= {annotator: Differing(found, found is same_time)} if is_sure else {}
        if len(named) == before:
            return named


def steadiness(texts: Sequence[AnnotatedText], annotator: Annotator, ignoring: Collection[Annotator]) -> float | None:
    """How often someone treats a repeated phrase alike, as a share of how often the others do. None if few recur.

    A careless person falls far short. One who follows other guidelines does not.
    """
    own, others = [], []
    for name, work in _by_annotator(texts).items():
        if name == annotator:
            own += _repeats(work)
        elif name not in ignoring:
            others += _repeats(work)
    if len(own) < constants.REPEATS_TO_TELL:
        return None
    usual = sum(others) / len(others) if sum(others) >= constants.REPEATS_TO_TELL else constants.RULE_AGREEMENT
    return sum(own) / len(own) / usual


def _repeats(work: Iterable[Annotation]) -> list[bool]:
    """For each text in which a phrase comes again that they had last marked: whether it got the same labels."""
    phrases, last, kept = PhraseSet(), dict[Phrase, set[str]](), []
    for annotation in work:
        text, now = tokenized(annotation.document), dict[Phrase, set[str]]()
        for where in text.marks:
            phrases.add(text.at(where))
        for where in phrases.find(text):
            if where in text.marks or not (text.parent(where) or text.is_part_of_a_word(where)):
                now.setdefault(text.at(where), set()).update(text.marks.get(where, ()))
        kept += [last[phrase] == labels for phrase, labels in now.items() if last.get(phrase)]
        last |= now
    return kept


def _by_annotator(texts: Iterable[AnnotatedText]) -> dict[Annotator, list[Annotation]]:
    work = defaultdict(list)
    for annotation in (each for text in texts for each in text.annotations):
        work[annotation.annotator].append(annotation)
    return work
