"""Findings: the places in annotations that a lead should look at, each with the chance of an error."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import constants
from ..cache import digest
from ..text import Span, trimmed_spans
from .annotations import AnnotatedText, Annotation
from .discrepancies import Discrepancy, Kind, is_one_place, one_for_a_place
from .precedents import Elsewhere

Finding = dict[str, Any]
"""Offsets, labels and a score, but no text: that is added for showing, so that erasing a task leaves none."""

_CONTEXT_CHARACTERS = 60
_QUOTED_CHARACTERS = 300
_TURNS = 100  # of fitting the error rates


class Checked(NamedTuple):
    """An annotation, with one discrepancy for each place at which it could be wrong."""

    annotation: Annotation
    discrepancies: list[Discrepancy]


def finding_id(text: AnnotatedText, annotation: Annotation, span: Span) -> str:
    """The same in each review, even if that gives the place another kind or label."""
    return digest(ascii((text.key, annotation.id, span.start, span.end)))[:12]


def with_verdicts(
    text: AnnotatedText, discrepancies: Iterable[Discrepancy], verdicts: Mapping[str, bool]
) -> Iterator[Discrepancy]:
    """A verdict holds for its range in each annotation of the text."""
    for each in discrepancies:
        ids = (finding_id(text, annotation, span) for span in each.spans for annotation in text.annotations)
        yield each._replace(verdict=next((verdicts[id_] for id_ in ids if id_ in verdicts), None)) if verdicts else each


def with_chances(work: Sequence[Checked]) -> list[Checked]:
    """The odds of an error are the evidence, times the annotator's errors for each right mark.

    That rate is in turn the sum of the chances, so both are fitted in turns (expectation-maximisation, as in Saerens,
    Latinne and Decaestecker, 2002). A place with a verdict is known. A newcomer has the project's rate.
    """
    numbers = {annotator: number for number, annotator in enumerate({one.annotator for one, _ in work})}
    marks = np.zeros(len(numbers))
    for one, _ in work:
        marks[numbers[one.annotator]] += len(one.document.spans)
    rows = [(numbers[one.annotator], each) for one, found in work for each in found]
    who = np.array([number for number, _ in rows], int)
    evidence, known = (np.array([getattr(each, name) for _, each in rows], float) for name in ("evidence", "verdict"))
    is_mark = np.array([each.marked is not None for _, each in rows])
    weight, chances = constants.MARKS_OF_THE_PRIOR, np.nan_to_num(known)
    for _ in range(_TURNS):
        errors = np.bincount(who, chances, len(marks)) + 0.5  # nobody is taken to be faultless (Jeffreys' prior)
        right = marks - np.bincount(who, is_mark * chances, len(marks))
        rates = (errors + weight * errors.sum() / (right.sum() + weight)) / (right + weight)
        odds = rates[who] * evidence
        chances = np.where(np.isnan(known), odds / (1 + odds), known)
    scores = iter(chances.tolist())
    return [Checked(one, [each._replace(score=next(scores)) for each in found]) for one, found in work]


def listed(text: AnnotatedText, work: Iterable[Checked], elsewhere: Elsewhere) -> Iterator[Finding]:
    """One for each place that has no verdict, and where the merged annotation has the flaw.

    If several annotators did the same, the chance is that of the most careful.
    """
    merged, judged, shared = trimmed_spans(text.merged), [], dict[Span, tuple[Discrepancy, Annotation]]()
    for annotation, discrepancies in work:
        added = merged - trimmed_spans(annotation.document)
        for each in discrepancies:
            stands = each.marked in merged if each.marked else not any(is_one_place(each.span, at) for at in added)
            if each.verdict is not None:
                judged.append(each)
            elif stands and (each.span not in shared or each.score < shared[each.span][0].score):
                shared[each.span] = each, annotation
    worth_a_look = [
        each for each, _ in shared.values() if each.score >= constants.LOWEST_FINDING or each.kind is Kind.INCONSISTENT
    ]
    for each in one_for_a_place(judged + worth_a_look):
        if each.verdict is None:
            yield _finding(text, shared[each.span][1], each, elsewhere)


def _finding(text: AnnotatedText, annotation: Annotation, found: Discrepancy, elsewhere: Elsewhere) -> Finding:
    span, proposed = found.span, found.proposed
    return {
        "id": finding_id(text, annotation, span),
        "task": text.task,
        "key": text.key,
        "annotation": annotation.id,
        "annotator": annotation.annotator,
        "kind": str(found.kind),
        "start": span.start,
        "end": span.end,
        "score": round(found.score, 4),
        "label": found.marked and found.marked.label,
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
