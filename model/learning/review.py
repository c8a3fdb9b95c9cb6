"""Where a model is sure that an annotation is wrong."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..text.spans import Document, Span
from ..text.tokens import trimmed_spans

_SURE = 0.8


class Slip(NamedTuple):
    span: Span  # as the model has it
    marked: list[str]  # the labels that the annotation has on that range, if any


def find_slips(annotation: Document, found: Sequence[Span]) -> Iterator[Slip]:
    marked = trimmed_spans(annotation)
    for span in found:
        if span.score >= _SURE and span not in marked and span.label not in annotation.unknown:
            yield Slip(span, sorted(each.label for each in marked if (each.start, each.end) == (span.start, span.end)))
