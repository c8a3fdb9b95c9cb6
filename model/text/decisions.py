"""What a lead has decided about a phrase or a place, and what that does to a text's spans.

Annotations, suggestions and a model folder's spans all go through `apply`, so a decision means the same in each.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import replace
from typing import Any, NamedTuple, Self

from pydantic import BaseModel, Field

from .phrases import Phrase, TokenizedText, tokenized
from .spans import Document, Span, cross, neighbours
from .tokens import trimmed_details, trimmed_spans

DECISION = "decision"  # as the name of a suggestion's source


class PhraseRule(BaseModel, frozen=True):
    """A phrase that always has a label, or never any. It is kept as a hash, so that a folder spells out no name."""

    hash: str
    tokens: int = Field(ge=1)
    label: str | None = None
    nests: bool  # whether it may lie inside another span, or around one
    id: str = Field(default="", exclude=True)
    made_at: float = Field(default=0, exclude=True)

    @staticmethod
    def words(phrase: str) -> list[str]:
        return TokenizedText(phrase).words

    @classmethod
    def of(cls, phrase: str, label: str | None, nests: bool) -> Self:
        text = TokenizedText(phrase)
        return cls(hash=_hash(text.phrase), tokens=len(text.words), label=label, nests=nests)


class Ruling(NamedTuple):
    """What a decision says of one range of a text: of the spans `concerned`, only the one `wanted` is right."""

    start: int
    end: int
    concerned: frozenset[Span]
    wanted: Span | None
    id: str = ""
    made_at: float = 0
    is_of_a_phrase: bool = False  # then it speaks of every label on its range

    @property
    def spans(self) -> set[Span]:
        return {self.wanted} if self.wanted else set()

    @property
    def ranges(self) -> set[tuple[int, int]]:
        return {(self.start, self.end), *((span.start, span.end) for span in self.concerned)}


class PhraseRules:
    """Phrases match as in the memory: whole words, in the same letter case. The latest rule for a phrase holds."""

    def __init__(self, oldest_first: Iterable[PhraseRule] = ()) -> None:
        self.rules = [*{rule.hash: rule for rule in oldest_first}.values()]
        self.rules.sort(key=lambda rule: rule.made_at)
        self._places = {rule.hash: place for place, rule in enumerate(self.rules)}
        self._lengths = {rule.tokens for rule in self.rules}
        self._labels = {rule.label for rule in self.rules if rule.label}

    def __bool__(self) -> bool:
        return bool(self.rules)

    def __contains__(self, phrase: str) -> bool:
        return _hash(TokenizedText(phrase).phrase) in self._places

    def renamed(self, rename: Callable[[str], str | None]) -> "PhraseRules":
        """A rule whose label is gone says nothing."""
        if all(rename(label) == label for label in self._labels):
            return self
        named = ((rule, rule.label and rename(rule.label)) for rule in self.rules)
        return PhraseRules(rule.model_copy(update={"label": new}) for rule, new in named if new or not rule.label)

    def find(self, text: str, spans: Iterable[Span]) -> list[tuple[PhraseRule, int, int]]:
        """The occurrences, oldest rule first. One of the `spans` is an occurrence even if it is part of a word."""
        found = {(self._places[at], start, end) for at, start, end in self._hashed(text, spans)} if self else set()
        return [(self.rules[place], start, end) for place, start, end in sorted(found)]

    def _hashed(self, text: str, spans: Iterable[Span]) -> Iterator[tuple[str, int, int]]:
        tokens = tokenized(Document(text))
        for length in self._lengths:
            for where in zip(range(len(tokens.words)), range(length, len(tokens.words) + 1), strict=False):
                if (hashed := _hash(tokens.at(where))) in self._places and not tokens.is_part_of_a_word(where):
                    yield hashed, *tokens.offsets(where)
        for span in spans:
            own = tokens.range_of(span)
            phrase = tokens.at(own) if own else TokenizedText(text[span.start : span.end]).phrase
            if (hashed := _hash(phrase)) in self._places:
                yield hashed, span.start, span.end


class Decided(NamedTuple):
    document: Document
    rulings: list[Ruling]  # oldest first


def apply(
    document: Document,
    rules: PhraseRules,
    places: Sequence[Ruling] = (),
    others: Iterable[Span] = (),
    last_word: Callable[[Ruling], Set[Span]] = lambda ruling: ruling.spans,
) -> Decided:
    """Carry out the decisions, oldest first. A span that is relabelled or moved keeps its relations and attributes.

    `others` are spans that somebody gave, but that the document lacks. `last_word` gives those that a ruling leaves.
    """
    if not (rules or places):
        return Decided(document, [])
    spans = {span: span for span in trimmed_spans(document)}
    spans |= {span: span for span in document.spans if span in spans}  # with their sources
    found = rules.find(document.text, known := {*spans, *others})
    if not (found or places):
        return Decided(document, [])
    occurrences = [(rule, Span(start, end, rule.label or "")) for rule, start, end in found]
    touching = neighbours([*known, *(span for _, span in occurrences), *(at for each in places for at in each.spans)])
    steps: list[tuple[Any, Span | None]] = [*((each, None) for each in places), *occurrences]
    rulings, successors = list[Ruling](), defaultdict[Span, list[Span]](list)
    for step, occurrence in sorted(steps, key=lambda each: each[0].made_at):
        if ruling := _ruling(step, occurrence, touching[occurrence], spans.keys()) if occurrence else step:
            rulings.append(ruling)
            left = last_word(ruling)
            for span in filter(spans.__contains__, ruling.concerned - left):
                del spans[span]
                is_replaced = not occurrence or (span.start, span.end) == (ruling.start, ruling.end)
                successors[span] = sorted(left) if is_replaced else []
            spans |= {span: replace(span, score=1.0, sources=(DECISION,)) for span in left}

    def now(span: Span) -> Span | None:
        """Each successor is followed once, as decisions may have led in a circle."""
        seen = set[Span]()
        while span not in spans and span not in seen and successors[span]:
            seen.add(span)
            span = successors[span][0]
        return spans.get(span)

    moved = ((each, [*filter(None, map(now, each.spans))]) for each in trimmed_details(document))
    details = (each.on(*ends) for each, ends in moved if len(set(ends)) == len(each.spans))
    return Decided(replace(document, spans=tuple(sorted(spans.values()))).with_details(details), rulings)


def latest_of(rulings: Sequence[Ruling]) -> Callable[[Span], Ruling | None]:
    """Gives the last of them that says whether a span is right."""
    by_span = {span: index for index, each in enumerate(rulings) for span in each.concerned}
    by_range = {(each.start, each.end): index for index, each in enumerate(rulings) if each.is_of_a_phrase}

    def latest_on(span: Span) -> Ruling | None:
        index = max(by_span.get(span, -1), by_range.get((span.start, span.end), -1))
        return rulings[index] if index >= 0 else None

    return latest_on


def _ruling(rule: PhraseRule, span: Span, touching: Sequence[Span], present: Set[Span]) -> Ruling | None:
    """Words that are a part of another entity get no label: across its edge, or inside it where nothing nests."""
    same = {other for other in touching if (other.start, other.end) == (span.start, span.end)}
    if not rule.label:
        return Ruling(span.start, span.end, frozenset(same), None, rule.id, rule.made_at, is_of_a_phrase=True)
    inside = {other for other in touching if span.start <= other.start and other.end <= span.end}
    in_the_way = (other for other in touching if other not in inside and (cross(span, other) or not rule.nests))
    if present.isdisjoint({span, *same}) and not present.isdisjoint(in_the_way):
        return None
    concerned = frozenset({span, *(same if rule.nests else inside)})
    return Ruling(span.start, span.end, concerned, span, rule.id, rule.made_at, is_of_a_phrase=True)


def _hash(phrase: Phrase) -> str:
    return hashlib.blake2b(phrase.encode(errors="replace"), digest_size=8).hexdigest()
