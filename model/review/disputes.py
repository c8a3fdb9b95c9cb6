"""The places where the annotators of one text differ (disputes), or where someone has gone against a decision."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from ..cache import digest
from ..learning.consensus import contradictions
from ..learning.vote import Poll, Rates
from ..text import Span, trimmed_spans
from .annotations import AnnotatedText, Annotation
from .findings import Finding, finding_id, in_context

ID_CHARACTERS = 12  # of a dispute; an option's id is that, and a number
AGAINST_A_DECISION = "against_a_decision"

Dispute = dict[str, Any]
"""As a finding, it has offsets and labels but no text."""


def disputes(text: AnnotatedText, poll: Poll, rates: Rates) -> Iterator[Dispute]:
    """The options of each exclude one another, and each annotator is behind one of them at the most."""
    kept = trimmed_spans(text.merged)
    log_odds = {span: poll.log_odds(span, count, rates) for span, count in poll.spans.items() if count.is_disputed}
    places = dict[Span, list[Span]]()
    for span in sorted(log_odds, key=lambda span: (-log_odds[span], span)):
        rivals = poll.spans[span].rivals
        fitting = (places[each] for each in sorted(rivals) if each in places and rivals.issuperset(places[each]))
        places[span] = next(fitting, [])
        places[span].append(span)
    for first, spans in places.items():
        if first == spans[0]:
            yield _described(text, poll, sorted(spans), log_odds, kept)


def _described(
    text: AnnotatedText, poll: Poll, spans: list[Span], log_odds: Mapping[Span, float], kept: set[Span]
) -> Dispute:
    counts, id_ = [poll.spans[span] for span in spans], digest(ascii((text.key, spans)))[:ID_CHARACTERS]
    beside = {rival for each in counts for rival in each.rivals}.difference(spans)
    lacking = {at for each in counts for at in each.lacking}.difference(*(each.given for each in counts))
    others = lacking.union(*(poll.spans[each].given for each in beside)).difference(*(each.given for each in counts))
    voters = {span: each.given for span, each in zip(spans, counts, strict=True)} | ({None: others} if others else {})
    # For no span here speaks that nothing is right, or a reading that has other edges.
    readings = {span: [log_odds[span]] for span in spans} | {
        None: [0.0] * bool(lacking) + [log_odds[at] for at in beside]
    }
    highest = max(each for span in voters for each in readings[span])
    odds = {span: math.fsum(math.exp(each - highest) for each in readings[span]) for span in voters}
    options: list[dict[str, Any]] = [
        {
            "id": f"{id_}{number}",
            "span": span and fields_of(span),
            "annotators": sorted((poll.ballots[at].annotator for at in voters[span]), key=str),
            "chance": round(odds[span] / sum(odds.values()), 4),
            "holds": span in kept if span else kept.isdisjoint(spans),
            "rivals": [*map(fields_of, sorted(poll.spans[span].rivals if span else spans))],
        }
        for number, span in enumerate(voters)
    ]
    options.sort(key=lambda each: -each["chance"])
    place = {"start": spans[0].start, "end": max(span.end for span in spans)}
    doubt = round(1 - options[0]["chance"], 4)
    return {"id": id_, "task": text.task, "key": text.key, **place, "score": doubt, "options": options}


def shown_dispute(dispute: Dispute, text: str) -> Dispute:
    """With its words, those around them, and those of each option."""

    def shown(option: dict[str, Any]) -> dict[str, Any]:
        span = option["span"] and option["span"] | {"text": in_context(option["span"], text)["text"]}
        return {name: value for name, value in option.items() if name != "rivals"} | {"span": span}

    return in_context(dispute, text) | {"options": [*map(shown, dispute["options"])]}


def against_decisions(text: AnnotatedText, rates: Rates) -> Iterator[Finding]:
    """One finding for each place. No model has a part in these, so they are certain."""
    found = contradictions(text.ballots, text.decided(rates).rulings) if text.decisions else ()
    for ballot, ruling, marked in {(each.ruling.start, each.ruling.end): each for each in found}.values():
        own = next((span for span in marked if span != ruling.wanted), None)
        span = own or Span(ruling.start, ruling.end, "")
        yield {
            "id": finding_id(text, Annotation(ballot.id, ballot.annotator, ballot.document), span),
            "task": text.task,
            "key": text.key,
            "annotation": ballot.id,
            "annotator": ballot.annotator,
            "kind": AGAINST_A_DECISION,
            "start": span.start,
            "end": span.end,
            "score": 1.0,
            "label": own and own.label,
            "proposed": ruling.wanted and fields_of(ruling.wanted),
            "elsewhere": {},
            "decision": ruling.id,
        }


def fields_of(span: Span) -> dict[str, Any]:
    return {"start": span.start, "end": span.end, "label": span.label}
