"""Documents, their spans, and their *details*: relations, attributes, concepts, and choices for the whole text."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self


@dataclass(frozen=True, order=True)
class Span:
    """A labelled range of a text, in code points, end exclusive. The score and sources play no part in comparisons."""

    start: int
    end: int
    label: str
    score: float = field(default=1.0, compare=False)
    sources: tuple[str, ...] = field(default=(), compare=False, repr=False)  # that proposed it, if it is a suggestion


@dataclass(frozen=True, order=True)
class Relation:
    """A link from one span to another. One that runs both ways is two relations, and one without a label has ""."""

    head: Span
    tail: Span
    label: str = ""
    score: float = field(default=1.0, compare=False)

    @property
    def spans(self) -> tuple[Span, ...]:
        return self.head, self.tail

    @property
    def kind(self) -> str:
        return relation_kind(self.label)

    def on(self, *spans: Span) -> "Relation":
        return Relation(spans[0], spans[1], self.label, self.score)


@dataclass(frozen=True, order=True)
class Attribute:
    """One value that a span has under a name, such as "negated" under "polarity"."""

    span: Span
    name: str
    value: str
    score: float = field(default=1.0, compare=False)

    @property
    def spans(self) -> tuple[Span, ...]:
        return (self.span,)

    @property
    def kind(self) -> str:
        return attribute_kind(self.name, self.value)

    def on(self, *spans: Span) -> "Attribute":
        return Attribute(spans[0], self.name, self.value, self.score)


@dataclass(frozen=True, order=True)
class Link:
    """The concept that a span stands for, by its id. A span has at most one."""

    span: Span
    concept: str
    score: float = field(default=1.0, compare=False)
    name: str = field(default="", compare=False)  # the concept's, if it is a suggestion

    @property
    def spans(self) -> tuple[Span, ...]:
        return (self.span,)

    @property
    def kind(self) -> str:
        return concept_kind(self.span.label)

    def on(self, *spans: Span) -> "Link":
        return replace(self, span=spans[0])


@dataclass(frozen=True, order=True)
class Choice:
    """One value that a whole text has under a name, such as "PlayMusic" under "intent"."""

    name: str
    value: str
    score: float = field(default=1.0, compare=False)

    @property
    def spans(self) -> tuple[Span, ...]:
        return ()

    @property
    def kind(self) -> str:
        return choice_kind(self.name, self.value)

    def on(self, *spans: Span) -> "Choice":
        return self


Detail = Relation | Attribute | Link | Choice
SORTS = "relation", "attribute", "concept", "choice"


def relation_kind(label: str) -> str:
    """A *kind* is to a detail what a label is to a span: the name under which it is learned, scored and counted."""
    return f"relation: {label or '(no label)'}"


def attribute_kind(name: str, value: str) -> str:
    return f"attribute: {name} = {value}"


def concept_kind(label: str) -> str:
    return f"concept: {label}"


def choice_kind(name: str, value: str) -> str:
    return f"choice: {name} = {value}"


def sort_of(name: str) -> str:
    """What a kind, a label or a reason for leaving something out is about: one of `SORTS`, or "span"."""
    sort, colon, _ = name.partition(": ")
    return sort if colon and sort in SORTS else "span"


@dataclass(frozen=True)
class Document:
    """A text, its spans and their details."""

    text: str
    spans: tuple[Span, ...] = ()
    unknown: frozenset[str] = frozenset()  # labels that nobody looked for in it, so their spans may be missing
    relations: tuple[Relation, ...] = ()
    attributes: tuple[Attribute, ...] = ()
    unasked: frozenset[str] = frozenset()  # kinds of detail that nobody looked for in it
    by_model: bool = False  # whether its spans are a model's guesses, which nobody has checked
    links: tuple[Link, ...] = ()
    choices: tuple[Choice, ...] = ()

    @property
    def details(self) -> tuple[Detail, ...]:
        return *self.relations, *self.attributes, *self.links, *self.choices

    def with_details(self, details: Iterable[Detail]) -> Self:
        """The same, with these in place of its own, sorted and each once."""
        distinct = set(details)
        relations = tuple(sorted(each for each in distinct if isinstance(each, Relation)))
        attributes = tuple(sorted(each for each in distinct if isinstance(each, Attribute)))
        links = tuple(sorted(each for each in distinct if isinstance(each, Link)))
        choices = tuple(sorted(each for each in distinct if isinstance(each, Choice)))
        return replace(self, relations=relations, attributes=attributes, links=links, choices=choices)


class Weight(NamedTuple):
    """How a document counts in training."""

    whole: float = 1
    is_partial: bool = False  # whether entities may well be unmarked in it


def describe_left_out(by_reason: Counter[str]) -> list[str]:
    counted = ((count, sort_of(why), why) for why, count in sorted(by_reason.items()) if count)
    return [f"{n} {sort}{'s' * (n != 1)} left out: {why.removeprefix(f'{sort}: ')}" for n, sort, why in counted]


def nested(spans: Iterable[Span]) -> set[Span]:
    """The spans that contain another span or lie inside one."""
    return {span for first, second in overlapping(spans) if second.end <= first.end for span in (first, second)}


def crossing(spans: Iterable[Span]) -> list[tuple[Span, Span]]:
    """The pairs of spans that overlap without one containing the other."""
    return [(first, second) for first, second in overlapping(spans) if second.end > first.end]


def overlapping(spans: Iterable[Span]) -> Iterator[tuple[Span, Span]]:
    """Each overlapping pair, the one that starts first (or else is longer) first."""
    open_spans: list[Span] = []
    for span in sorted(set(spans), key=lambda span: (span.start, -span.end)):
        open_spans = [earlier for earlier in open_spans if earlier.end > span.start]
        yield from ((earlier, span) for earlier in open_spans)
        open_spans.append(span)


def neighbours(spans: Iterable[Span]) -> dict[Span, list[Span]]:
    """For each span, those that overlap it."""
    found = defaultdict(list)
    for first, second in overlapping(spans):
        found[first].append(second)
        found[second].append(first)
    return found


def cross(one: Span, other: Span) -> bool:
    """Whether neither of two overlapping spans holds the other."""
    return (one.start - other.start) * (one.end - other.end) > 0
