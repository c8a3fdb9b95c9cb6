"""Relations and attributes from Label Studio's tasks. Without the labeling config, an alias stays as it is written."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ...backend.labelstudio.details import attributes_in, describing, first_of_each, relations_in
from ...model.text import Attribute, Detail, Relation, Span
from ..entries import Place, Report


def without_details(results: Sequence[Any]) -> list[Any]:
    attributes = {id(result) for result, _ in describing(results)}
    return [each for each in results if id(each) not in attributes and not any(relations_in([each]))]


def details_on(
    marked: Iterable[tuple[Any, Span]], results: Sequence[Any], place: Place, report: Report
) -> Iterator[Detail]:
    """`marked` are the spans of one text, each after its region's id."""
    spans = first_of_each(marked)
    for head, tail, label in (each for each in relations_in(results) if each[0] in spans):
        if tail in spans:
            yield Relation(spans[head], spans[tail], label)
        else:
            report.count_label(place, "relation", "left out: it does not lead to a span of the same text")
    yield from (Attribute(spans[id_], name, value) for id_, name, value in attributes_in(results) if id_ in spans)
