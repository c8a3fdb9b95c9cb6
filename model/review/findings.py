"""Findings: the places in annotations that a lead should look at."""

from collections.abc import Iterable, Iterator
from typing import Any

from .. import constants
from ..cache import digest
from ..text import Span
from .annotations import AnnotatedText, Annotation
from .discrepancies import Discrepancy, Kind
from .precedents import Elsewhere

Finding = dict[str, Any]
"""Offsets, labels and a score, but no text: that is added for showing, so that erasing a task leaves none."""

_CONTEXT_CHARACTERS = 60
_QUOTED_CHARACTERS = 300


def finding_id(text: AnnotatedText, annotation: Annotation, span: Span) -> str:
    """The same in each review, even if that gives the place another kind or label."""
    return digest(ascii((text.key, annotation.id, span.start, span.end)))[:12]


def listed(
    text: AnnotatedText, annotation: Annotation, discrepancies: Iterable[Discrepancy], elsewhere: Elsewhere
) -> Iterator[Finding]:
    """One for each range."""
    worth_a_look = (
        each for each in discrepancies if each.score >= constants.LOWEST_FINDING or each.kind is Kind.INCONSISTENT
    )
    best = {(each.span.start, each.span.end): each for each in sorted(worth_a_look, key=lambda each: each.score)}
    for (start, end), (kind, marked, proposed, score) in best.items():
        yield {
            "id": finding_id(text, annotation, span := best[start, end].span),
            "task": text.task,
            "key": text.key,
            "annotation": annotation.id,
            "annotator": annotation.annotator,
            "kind": str(kind),
            "start": start,
            "end": end,
            "score": round(score, 4),
            "label": marked and marked.label,
            "proposed": proposed and {"start": proposed.start, "end": proposed.end, "label": proposed.label},
            "elsewhere": dict(elsewhere.labels(span).most_common(3)),
        }


def in_context(finding: Finding, text: str) -> Finding:
    """With its words, and those around them."""
    start, end, proposed = finding["start"], finding["end"], finding.get("proposed")

    def quoted(start: int, end: int) -> str:
        return text[start : min(end, start + _QUOTED_CHARACTERS)] + "…" * (end - start > _QUOTED_CHARACTERS)

    first, stop = max(0, start - _CONTEXT_CHARACTERS), end + _CONTEXT_CHARACTERS
    before, after = "…" * bool(first) + text[first:start], text[end:stop] + "…" * (stop < len(text))
    shown = {key: value for key, value in finding.items() if key != "key"}
    shown |= {"proposed": proposed | {"text": quoted(proposed["start"], proposed["end"])}} if proposed else {}
    return shown | {"before": before, "text": quoted(start, end), "after": after}
