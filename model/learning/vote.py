"""How several annotations of one text become one, in the server and in exported files, and how far they agree."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel

from .. import constants
from ..text import Attribute, Choice, Detail, Document, Link, Relation, Score, Span, trimmed_details, trimmed_spans
from ..text.spans import neighbours


@dataclass(frozen=True)
class Vote:
    """An annotation's standing in the vote. Lists of votes are oldest first."""

    annotator: Any
    submitted: bool  # by a person, and not only imported
    ground_truth: bool
    updated_at: float

    @property
    def voter(self) -> str:
        """The name of its `Rates`. An import is not the importer's own work."""
        return str(self.annotator) if self.submitted else f"imported as {self.annotator}"


V = TypeVar("V", bound=Vote)


def one_each(votes: Sequence[V]) -> list[V]:
    """Each annotator has one vote, their latest. Imports all bear the importer's name, so each of them has its own."""
    voters = [
        (vote.annotator,) if vote.submitted and vote.annotator and not vote.ground_truth else index
        for index, vote in enumerate(votes)
    ]
    return [vote for index, vote in enumerate(votes) if voters[index] not in voters[index + 1 :]]


def deciding(votes: Sequence[V]) -> Sequence[V]:
    """The annotation that a person last marked as ground truth decides alone. Without one, all votes count.

    An import that nobody has touched counts only where no person has worked, as Label Studio calls each a ground truth.
    """
    votes = [vote for vote in votes if vote.submitted] or votes
    truths = [vote for vote in votes if vote.ground_truth]
    return [vote for vote in truths if vote.submitted][-1:] or truths or votes


class Rates(BaseModel, frozen=True):
    """How far each voter is believed. With none of their own, two voters keep a span that one of them has marked."""

    people: dict[str, tuple[float, float]] = {}  # each one's rate of missing a span, and of inventing one
    team: tuple[float, float] = constants.USUAL_RATES
    offset: float = constants.UNHEARD_LOG_ODDS  # that a span is right, before anybody is heard
    model: float = 0  # the factor on the log-odds of a model that never saw the text

    def evidence(self, voter: str, has_marked: bool) -> float:
        """The logarithm of how much likelier that is if the span is right than if it is wrong."""
        missing, inventing = self.people.get(voter, self.team)
        return math.log((1 - missing) / inventing if has_marked else missing / (1 - inventing))


USUAL = Rates()


class Ballot(NamedTuple):
    """An annotation that takes part in the vote."""

    voter: str
    document: Document
    annotator: Any = None
    id: Any = None
    made_at: float = 0  # by our clock
    changes: Mapping[tuple[int, int], float] = {}  # when a span with this range was last added or removed


class _Opinion:
    """What one annotation says of a span or a detail: yes, no, or None if its author was not asked."""

    def __init__(self, annotation: Document) -> None:
        self.spans, self.details, self._annotation = trimmed_spans(annotation), trimmed_details(annotation), annotation
        self._answered = {_place_of(each) for each in self.details if not isinstance(each, Relation)}

    def of_span(self, span: Span) -> bool | None:
        return span in self.spans or (None if span.label in self._annotation.unknown else False)

    def of_detail(self, detail: Detail) -> bool | None:
        was_asked = self.spans.issuperset(detail.spans) and detail.kind not in self._annotation.unasked
        chose_another = _place_of(detail) in self._answered
        return detail in self.details or (False if was_asked or chose_another else None)


class Count(NamedTuple):
    """How a span or a detail fares among the ballots, which are named by their indexes."""

    given: frozenset[int]
    lacking: frozenset[int]  # those who could have given it, and gave no rival either
    rivals: frozenset[Any]  # others in the same place, of which nobody gave one together with it

    @property
    def is_disputed(self) -> bool:
        return bool(self.lacking or self.rivals)


T = TypeVar("T", Span, Detail)


class Poll:
    """The vote on one text. No order plays a part in it, and it gives only what somebody has given."""

    def __init__(self, ballots: Sequence[Ballot], by_model: Mapping[Span, float] = {}) -> None:
        """`by_model` has the log-odds that a model gives the spans."""
        self.ballots, self.by_model = ballots, by_model
        self._opinions = [_Opinion(each.document) for each in ballots]
        marked = {span for each in self._opinions for span in each.spans}
        self.spans = self._counts(marked, _Opinion.of_span, neighbours(marked).__getitem__)

    def log_odds(self, item: Span | Detail, count: Count, rates: Rates) -> float:
        """That it is right."""
        heard = (rates.evidence(self.ballots[at].voter, at in count.given) for at in count.given | count.lacking)
        return math.fsum([rates.offset, rates.model * self.by_model.get(item, 0), *heard])  # type: ignore[arg-type]

    def merged(self, rates: Rates) -> Document:
        documents, spans = [each.document for each in self.ballots], self._winners(self.spans, rates)
        unknown = frozenset.intersection(*(each.unknown for each in documents))
        unasked = frozenset.intersection(*(each.unasked for each in documents))
        merged = Document(documents[0].text, tuple(sorted(spans)), unknown, unasked=unasked)
        return merged.with_details(self.details(spans, rates))

    def details(self, spans: set[Span], rates: Rates) -> set[Detail]:
        """A detail of these spans is decided as a span is, by those who marked its spans."""
        return self._winners(self.detail_counts(spans), rates)

    def detail_counts(self, spans: set[Span]) -> dict[Detail, Count]:
        details = {detail for each in self._opinions for detail in each.details if spans.issuperset(detail.spans)}
        by_place = defaultdict(list)
        for each in details:
            by_place[_place_of(each)].append(each)
        return self._counts(details, _Opinion.of_detail, lambda each: by_place[_place_of(each)])

    def _counts(
        self, items: set[T], ask: Callable[[_Opinion, T], bool | None], near: Callable[[T], Iterable[T]]
    ) -> dict[T, Count]:
        said = {item: [ask(each, item) for each in self._opinions] for item in items}
        given = {item: frozenset(at for at, yes in enumerate(each) if yes) for item, each in said.items()}
        counts = {}
        for item, answers in said.items():
            rivals = frozenset(other for other in near(item) if given[other].isdisjoint(given[item]))
            silent = frozenset(at for at, yes in enumerate(answers) if yes is False)
            counts[item] = Count(given[item], silent.difference(*map(given.__getitem__, rivals)), rivals)
        return counts

    def _winners(self, counts: Mapping[T, Count], rates: Rates) -> set[T]:
        """From the likeliest down: each that has no rival among those taken, and is likelier than nothing."""
        log_odds, taken = {item: self.log_odds(item, count, rates) for item, count in counts.items()}, set[T]()
        for item in sorted(counts, key=lambda item: (-log_odds[item], repr(item))):
            if taken.isdisjoint(counts[item].rivals) and (log_odds[item] > 0 or not counts[item].lacking):
                taken.add(item)
        return taken


def _place_of(detail: Detail) -> object:
    """Details in the same place may be rivals."""
    if isinstance(detail, Attribute | Choice):
        return detail.spans, detail.name
    return detail.span if isinstance(detail, Link) else frozenset(detail.spans)


def merge(ballots: Sequence[Ballot], rates: Rates = USUAL, by_model: Mapping[Span, float] = {}) -> Document:
    """One annotation alone stays as it is."""
    return ballots[0].document if len(ballots) == 1 else Poll(ballots, by_model).merged(rates)


def agreement(annotations: Sequence[Document]) -> dict[str, Score]:
    """For each label and kind of detail, every pair of a text's annotations scored against each other, as F1.

    A detail counts only where both annotations have its spans.
    """
    names: dict[str, Score] = defaultdict(Score)
    for one, other in combinations(map(_Opinion, annotations), 2):
        ballots = [(span.label, one.of_span(span), other.of_span(span)) for span in one.spans | other.spans]
        ballots += [(each.kind, one.of_detail(each), other.of_detail(each)) for each in one.details | other.details]
        for name, first, second in ballots:
            if first is not None and second is not None:
                names[name] += Score(int(first), int(second), int(first and second))
    return names
