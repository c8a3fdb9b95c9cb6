"""Which labels the model confuses, with examples of its errors on texts that it never saw."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from .. import constants
from ..text import trimmed_spans
from .annotations import AnnotatedText, Reading
from .findings import Finding


def confusion(
    texts: Iterable[AnnotatedText], readings: Mapping[str, Reading], findings: Iterable[Finding]
) -> list[dict[str, Any]]:
    """The commonest pairs of an annotated label and the model's on the same range, where either may be None.

    The examples are the model's surest errors, but for those where a finding doubts the annotation.
    """
    doubted = {(each["key"], at["start"], at["end"]) for each in findings for at in (each, each["proposed"]) if at}
    cases: dict[tuple[str | None, str | None], list[dict[str, Any]]] = defaultdict(list)
    for text in texts:
        marked, reading = trimmed_spans(text.merged), readings[text.key]
        found = {span for span in reading.predicted if span.label not in text.merged.unknown}
        scores = {span: span.score for span in reading.spans}
        wrong = {(span.start, span.end): span for span in sorted(found - marked)}
        pairs = [(span, wrong.pop((span.start, span.end), None)) for span in sorted(marked - found)]
        for annotated, model in (*pairs, *((None, span) for span in wrong.values())):
            if span := model or annotated:
                place = {"task": text.task, "key": text.key, "start": span.start, "end": span.end}
                sureness = model.score if model else 1 - scores.get(span, 1)
                labels = annotated.label if annotated else None, model.label if model else None
                cases[labels].append(place | {"score": round(sureness, 4)})
    commonest = sorted(cases.items(), key=lambda case: (None in case[0], -len(case[1])))
    between = [case for case in commonest if None not in case[0]][: constants.CONFUSIONS_SHOWN]
    rows = []
    for (label, its_label), places in (
        between + [case for case in commonest if None in case[0]][: constants.CONFUSIONS_SHOWN]
    ):
        surest = sorted(
            (each for each in places if (each["key"], each["start"], each["end"]) not in doubted),
            key=lambda each: -each["score"],
        )
        examples = surest[: constants.MODEL_ERRORS_SHOWN]
        rows.append({"annotated": label, "model": its_label, "count": len(places), "examples": examples})
    return rows
