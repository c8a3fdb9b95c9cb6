"""Details from Label Studio's tasks. Without the labeling config, an alias stays as it is written."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ...backend.labelstudio.concepts import CONCEPT, typed_in
from ...backend.labelstudio.details import attributes_in, choices_in, describing, first_of_each, relations_in
from ...backend.labelstudio.results import labelling
from ...model.linking.documents import link_of
from ...model.text import Attribute, Choice, Detail, Link, Relation, Span
from ..entries import Place, Report


def without_details(results: Sequence[Any]) -> list[Any]:
    details = {id(result) for result, _ in (*describing(results), *choices_in(results), *_concepts_in(results))}
    return [each for each in results if id(each) not in details and not any(relations_in([each]))]


def details_on(
    marked: Iterable[tuple[Any, Span]], results: Sequence[Any], place: Place, report: Report
) -> Iterator[Detail]:
    """`marked` are the spans of one text, each after its region's id. Of `results`, it has all choices."""
    spans = first_of_each(marked)
    regions = {str(each.get("id")) for each in labelling(results)}
    for head, tail, label in relations_in(results):
        if head in spans and tail in spans:
            yield Relation(spans[head], spans[tail], label)
        elif head in spans or (tail in spans and head not in regions):  # or else the head's own text counts it
            report.count_label(place, "relation", "left out: it does not join two spans of the same text")
    yield from (Attribute(spans[id_], name, value) for id_, name, value in attributes_in(results) if id_ in spans)
    links = dict[Span, Link]()
    for result, lines in _concepts_in(results):
        if lines and (span := spans.get(str(result["id"]))):
            links[span] = link_of(span, lines[-1], None)
            for _ in lines[1:]:
                report.count_label(place, "concept", "left out: its span has several, and the last one counts")
    yield from links.values()
    yield from (Choice(result["from_name"], value) for result, values in choices_in(results) for value in values)


def _concepts_in(results: Sequence[Any]) -> Iterator[tuple[dict[str, Any], list[str]]]:
    return (pair for pair in typed_in(results) if pair[0]["from_name"] == CONCEPT)
