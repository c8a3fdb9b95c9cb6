"""Relations and attributes from Label Studio's tasks. Without the labeling config, an alias stays as it is written."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ...backend.labelstudio.details import attributes_in, describing, first_of_each, relations_in
from ...backend.labelstudio.results import labelling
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
    regions = {str(each.get("id")) for each in labelling(results)}
    for head, tail, label in relations_in(results):
        if head in spans and tail in spans:
            yield Relation(spans[head], spans[tail], label)
        elif head in spans or (tail in spans and head not in regions):  # or else the head's own text counts it
            report.count_label(place, "relation", "left out: it does not join two spans of the same text")
    yield from (Attribute(spans[id_], name, value) for id_, name, value in attributes_in(results) if id_ in spans)
