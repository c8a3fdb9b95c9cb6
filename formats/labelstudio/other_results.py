"""`other_results` in JSON Lines: what an annotation holds besides spans and details, on its span or on its row."""

from collections.abc import Sequence

from ...backend.labelstudio.other_results import OtherResult
from ...model.text import trim
from ..entries import Entry, Record

OTHER_RESULTS = "other_results"


def with_other_results(entry: Entry, others: Sequence[OtherResult]) -> Entry:
    """One whose span the entry lacks, as after a vote, stays on the row as it was written."""
    text, spans = entry.record["text"], entry.record.get("spans", [])
    by_range = {trim(text, each["start"], each["end"]): each for each in reversed(spans)} if others else {}
    by_label = {(*trim(text, each["start"], each["end"]), each["label"]): each for each in spans} if others else {}
    for other in others:
        owner: Record | None = entry.record
        if span := other.span:
            place = trim(text, max(span.start, 0), min(span.end, len(text)))
            owner = by_label.get((*place, span.label)) or by_range.get(place)
        (owner or entry.record).setdefault(OTHER_RESULTS, []).append(other.detached if owner else other.result)
    return entry


def other_results_of(record: Record) -> list[Record]:
    """Of a row or a span."""
    found = record.get(OTHER_RESULTS)
    return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []
