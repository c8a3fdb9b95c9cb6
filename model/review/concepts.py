"""Disputes about a span's concept, and findings of concepts that the vocabulary lacks."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from ..cache import digest
from ..learning.vote import Count, Poll, Rates
from ..linking.documents import Linking, as_typed, links_in
from ..linking.linker import Linker
from ..linking.vocabulary import Vocabulary
from ..text import Link, Span, trimmed_spans
from .annotations import AnnotatedText
from .disputes import ID_CHARACTERS, Dispute, fields_of
from .findings import Finding

DISPUTED_CONCEPT, UNKNOWN_CONCEPT = "concept", "unknown_concept"  # the `kind` of a dispute, and of a finding


def concept_disputes(text: AnnotatedText, poll: Poll, rates: Rates) -> Iterator[Dispute]:
    """One for each span that is kept, and to which those who marked it did not all give the same concept."""
    if not any(each.document.links for each in poll.ballots):
        return
    by_span, holding = defaultdict[Span, dict[Link, Count]](dict), {each.span: each for each in links_in(text.merged)}
    for detail, count in poll.detail_counts(trimmed_spans(text.merged)).items():
        if isinstance(detail, Link) and count.is_disputed:
            by_span[detail.span][detail] = count
    for span, counts in sorted(by_span.items()):
        readings: dict[Link | None, tuple[frozenset[int], float]] = {
            link: (count.given, poll.log_odds(link, count, rates)) for link, count in sorted(counts.items())
        }
        if lacking := frozenset[int]().union(*(count.lacking for count in counts.values())):
            readings[None] = lacking, 0
        highest = max(log_odds for _, log_odds in readings.values())
        total, id_ = sum(math.exp(each - highest) for _, each in readings.values()), _id(text, span, None)
        options: list[dict[str, Any]] = [
            {"id": f"{id_}{number}", "span": fields_of(span), "rivals": []}
            | {"concept": link and link.concept, "concept_name": (link and link.name) or None}
            | {"annotators": sorted((poll.ballots[at].annotator for at in voters), key=str)}
            | {"chance": round(math.exp(log_odds - highest) / total, 4), "holds": link == holding.get(span)}
            for number, (link, (voters, log_odds)) in enumerate(readings.items())
        ]
        options.sort(key=lambda each: -each["chance"])
        doubt = round(1 - options[0]["chance"], 4)
        yield _place(text, span) | {"id": id_, "kind": DISPUTED_CONCEPT, "score": doubt, "options": options}


def unknown_concepts(texts: Iterable[AnnotatedText], vocabulary: Vocabulary) -> Iterator[Finding]:
    """Each proposes the concept whose name is like what was typed, if there is one. No model has a part in these."""
    linking = Linking(Linker(vocabulary))

    @cache
    def meant(name: str) -> Link | None:
        return next(iter(linking.links(name, [Span(0, len(name), "")])), None)

    for text in texts:
        for link in (each for each in links_in(text.merged) if not vocabulary.get(each.concept)):
            ballot = next((each for each in reversed(text.ballots) if link in links_in(each.document)), None)
            proposed = meant(link.name or link.concept)
            yield _place(text, link.span) | {
                "id": _id(text, link.span, link.concept),
                "annotation": ballot and ballot.id,
                "annotator": ballot and ballot.annotator,
                "kind": UNKNOWN_CONCEPT,
                "score": 1.0,
                "label": link.span.label,
                "proposed": fields_of(link.span),
                "elsewhere": {},
                "concept": as_typed(link.concept, link.name),
                "proposed_concept": proposed and proposed.concept,
                "proposed_concept_name": proposed and proposed.name,
            }


def is_about_a_concept(place: Finding | Dispute) -> bool:
    return place.get("kind") in (DISPUTED_CONCEPT, UNKNOWN_CONCEPT)


def as_decided(place: Finding | Dispute, accepted: str) -> dict[str, Any]:
    """What a decision keeps of the finding or the option with that id, besides its span."""
    if not is_about_a_concept(place):
        return {}
    options = {each["id"]: each["concept"] for each in place.get("options", ())}
    return {"concept": options[accepted] if options else place["proposed_concept"], "concepts": place["concepts"]}


def _place(text: AnnotatedText, span: Span) -> dict[str, Any]:
    """`concepts` are all that the annotators give the span."""
    given = {link.concept for each in text.ballots for link in links_in(each.document) if link.span == span}
    return {"task": text.task, "key": text.key, "start": span.start, "end": span.end, "concepts": sorted(given)}


def _id(text: AnnotatedText, span: Span, typed: str | None) -> str:
    return digest(ascii((text.key, fields_of(span), typed)))[:ID_CHARACTERS]
