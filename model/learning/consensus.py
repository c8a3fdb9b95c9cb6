"""The labels of one text as a project holds them: the vote, and then the lead's decisions."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain
from typing import NamedTuple

from ..linking.documents import links_in
from ..text import Document, Link, Span, trimmed_spans
from ..text.decisions import Decided, PhraseRules, Ruling, apply, latest_of
from .vote import Ballot, Poll, Rates, merge


class ConceptRuling(NamedTuple):
    """A decision on the concept of one span. It holds until an annotator gives that a concept which is new there."""

    span: Span
    concept: str | None
    known: frozenset[str]  # those that the annotators had given it
    id: str = ""


@dataclass(frozen=True)
class Decisions:
    """Those that may bear on one text."""

    phrases: PhraseRules = field(default_factory=PhraseRules)
    places: Sequence[Ruling] = ()
    concepts: Sequence[ConceptRuling] = ()  # oldest first

    def __bool__(self) -> bool:
        return bool(self.phrases or self.places or self.concepts)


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
        later = _later_readings(ballots, given, ruling)
        return vote_of(tuple(later)) & set().union(*later.values()) if later else ruling.spans

    voted = merge(ballots, rates, by_model)
    if not decisions:
        return Decided(voted, [])
    given = [trimmed_spans(each.document) for each in ballots]
    document, rulings = apply(voted, decisions.phrases, decisions.places, chain(*given), last_word)
    if revived := set(document.spans).intersection(chain(*given)) - trimmed_spans(
        voted
    ):  # they bring their own details
        own = (each for each in Poll(ballots).details({*document.spans}, rates) if not revived.isdisjoint(each.spans))
        document = document.with_details([*(each for each in document.details if revived.isdisjoint(each.spans)), *own])
    return Decided(_with_decided_concepts(document, concept_rulings(ballots, decisions)), rulings)


def concept_rulings(ballots: Sequence[Ballot], decisions: Decisions) -> dict[Span, ConceptRuling]:
    """Those that hold."""
    latest = {each.span: each for each in decisions.concepts}
    given = (link for each in ballots for link in links_in(each.document) if link.span in latest)
    overruled = {link.span for link in given if link.concept not in latest[link.span].known} if latest else set()
    return {span: ruling for span, ruling in latest.items() if span not in overruled}


def _with_decided_concepts(document: Document, rulings: Mapping[Span, ConceptRuling]) -> Document:
    if not rulings:
        return document
    spans, links = trimmed_spans(document), [each for each in links_in(document) if each.span not in rulings]
    links += [Link(span, each.concept) for span, each in rulings.items() if each.concept and span in spans]
    return replace(document, links=tuple(sorted(links)))


def contradictions(ballots: Sequence[Ballot], rulings: Sequence[Ruling]) -> Iterator[Contradiction]:
    """Where someone has labelled a place otherwise after it was decided, and no later decision has settled that."""
    given, latest_on = [trimmed_spans(each.document) for each in ballots], latest_of(rulings)
    for ruling in rulings:
        for at, marked in _later_readings(ballots, given, ruling).items():
            is_asked = not (ruling.wanted and ruling.wanted.label in ballots[at].document.unknown)
            differing = marked ^ ruling.spans
            if is_asked and differing and all(latest_on(span) in (ruling, None) for span in differing):
                yield Contradiction(ballots[at], ruling, sorted(marked))


def _later_readings(ballots: Sequence[Ballot], given: Sequence[set[Span]], ruling: Ruling) -> dict[int, set[Span]]:
    """By the index of each ballot that has changed the place since the decision: the spans that it has there.

    One that lacks the span which was chosen for a place may have a new one there, with other edges.
    """

    def is_later(ballot: Ballot, ranges: Iterable[tuple[int, int]]) -> bool:
        return max([ballot.made_at, *(ballot.changes.get(each, 0) for each in ranges)]) > ruling.made_at

    found = {at: given[at] & ruling.concerned for at, each in enumerate(ballots) if is_later(each, ruling.ranges)}
    for at, spans in found.items() if ruling.wanted and not ruling.is_of_a_phrase else ():
        if ruling.wanted not in spans:
            near = {span for span in given[at] if span.start < ruling.end and ruling.start < span.end}
            near = near.difference(*(each for other, each in enumerate(given) if other not in found))
            spans |= {span for span in near if is_later(ballots[at], [(span.start, span.end)])}
    return found
