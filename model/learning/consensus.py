"""The labels of one text as a project holds them: the vote, and then the lead's decisions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from ..text import Span, trimmed_spans
from ..text.decisions import Decided, PhraseRules, Ruling, apply, latest_on
from .vote import Ballot, Rates, merge


@dataclass(frozen=True)
class Decisions:
    """Those that may bear on one text."""

    phrases: PhraseRules = field(default_factory=PhraseRules)
    places: Sequence[Ruling] = ()

    def __bool__(self) -> bool:
        return bool(self.phrases or self.places)


class Contradiction(NamedTuple):
    ballot: Ballot
    ruling: Ruling
    marked: list[Span]  # in that place


def consensus(
    ballots: Sequence[Ballot], rates: Rates, decisions: Decisions, by_model: Mapping[Span, float] = {}
) -> Decided:
    """The latest word stands: where annotators have changed a place since it was decided, their vote holds there."""

    @cache
    def vote_of(indexes: tuple[int, ...]) -> set[Span]:
        return trimmed_spans(merge([ballots[at] for at in indexes], rates, by_model))

    def last_word(ruling: Ruling) -> set[Span]:
        later = tuple(at for at, ballot in enumerate(ballots) if _is_later(ballot, ruling))
        return vote_of(later) & ruling.concerned if later else ruling.spans

    given = (span for each in ballots for span in trimmed_spans(each.document))
    return apply(merge(ballots, rates, by_model), decisions.phrases, decisions.places, given, last_word)


def contradictions(ballots: Sequence[Ballot], rulings: Sequence[Ruling]) -> Iterator[Contradiction]:
    """Where someone has labelled a place otherwise after it was decided."""
    for ballot in ballots if rulings else ():
        spans = trimmed_spans(ballot.document)
        for ruling in rulings:
            is_asked = not (ruling.wanted and ruling.wanted.label in ballot.document.unknown)
            differing = (marked := spans & ruling.concerned) ^ ruling.spans
            is_in_force = is_asked and differing and all(latest_on(span, rulings) is ruling for span in differing)
            if is_in_force and _is_later(ballot, ruling):
                yield Contradiction(ballot, ruling, sorted(marked))


def _is_later(ballot: Ballot, ruling: Ruling) -> bool:
    changed = ((span.start, span.end) for at, span in ballot.changes if at > ruling.made_at)
    return ballot.made_at > ruling.made_at or not ruling.ranges.isdisjoint(changed)
