"""Suspected errors: spans that a model is sure of, and that an annotation lacks or labels otherwise."""

from collections.abc import Sequence
from typing import NamedTuple

from .. import constants
from ..text import Document, Span, trimmed_spans


class SuspectedError(NamedTuple):
    span: Span  # as the model has it
    marked: list[str]  # the labels that the annotation has on that range, if any


def likeliest_error(annotation: Document, found: Sequence[Span]) -> SuspectedError | None:
    """`found` are the model's spans in the annotation's text."""
    marked = trimmed_spans(annotation)
    missed = (span for span in found if span not in marked and span.label not in annotation.unknown)
    span = max(missed, key=lambda span: span.score, default=None)
    if span is None or span.score < constants.SURE_OF_AN_ERROR:
        return None
    same_range = (each for each in marked if (each.start, each.end) == (span.start, span.end))
    return SuspectedError(span, sorted(each.label for each in same_range))
