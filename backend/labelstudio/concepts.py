"""A span's concept in results: typed into a per-region `<TextArea>`, with other candidates in the region's note."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from ...model.linking.documents import Linking, as_typed, likeliest
from ...model.linking.linker import Candidate
from ...model.text import Link, Span, trim
from .object_tag import Config
from .results import labelling, regions, without_labels
from .text_object import TextObject

TEXT_AREA = "textarea"
CONCEPT = "concept"  # the name of the tag, unless the project has a vocabulary

_NOTED = 3  # candidates
_EARLIER = re.compile(r"(^|\. )(Other|Possible) concepts: .*", re.DOTALL)


def linked_labels(config: Config) -> frozenset[str] | None:
    """Those whose spans get a concept, or None for all."""
    tags = [(tag, tag.concepts.when_labels) for tag in config if tag.concepts]
    if not tags or any(tag.is_dynamic and not when for tag, when in tags):
        return None
    listed = {label.name for tag, when in tags for label in tag.labels if not when or label.written in when}
    return frozenset(listed.union(*(when for tag, when in tags if tag.is_dynamic)))


def typed_in(results: Sequence[Any]) -> Iterator[tuple[dict[str, Any], list[str]]]:
    """The results that hold text for a region that another result labels, each with its lines, if it has any."""
    ids = {str(each["id"]) for each in labelling(results) if each.get("id") is not None}
    for result in results:
        match result:
            case {"id": id_, "type": "textarea", "from_name": str(), "value": {"text": typed}} if str(id_) in ids:
                lines = (str(each).strip() for each in (typed if isinstance(typed, list) else [typed]) if each)
                yield result, [*filter(None, lines)]


def concept_results(shown: TextObject, drawn: Sequence[dict[str, Any]], links: Iterable[Link]) -> Iterator[Any]:
    """For those of the `drawn` regions that have a link and take one."""
    by_region = {shown.region_id(each.span): each for each in sorted(links, key=lambda each: each.score)}
    for region in drawn:
        if link := by_region.get(region["id"]):
            yield from concept_result(shown, region, link)


def concept_result(shown: TextObject, region: dict[str, Any], link: Link) -> list[dict[str, Any]]:
    """None, if Submit would drop it."""
    if not (control := shown.tag.concepts):
        return []
    if control.when_labels and control.when_labels.isdisjoint(label for *_, label in regions([region])):
        return []
    names = {"from_name": shown.tag.indexed(control.name), "to_name": region["to_name"]}
    value = without_labels(region) | {"text": [as_typed(link.concept, link.name)]}
    return [{"id": region["id"], **names, "type": TEXT_AREA, "value": value}]


def with_note(region: dict[str, Any], candidates: Sequence[Candidate], link: Link | None) -> dict[str, Any]:
    """The editor shows the note of the selected region. It lists the likeliest concepts but the one that is given."""
    others = [each for each in candidates if not link or each.id != link.concept][:_NOTED]
    if not others:
        return region
    listed = "; ".join(as_typed(each.id, each.name) for each in others)
    match region:
        case {"meta": {"text": [str(note), *_]}}:
            note = _EARLIER.sub("", note)
        case _:
            note = ""
    meta = region["meta"] if isinstance(region.get("meta"), dict) else {}
    lines = filter(None, [note, f"{'Other' if link else 'Possible'} concepts: {listed}"])
    return region | {"meta": meta | {"text": [". ".join(lines)]}}


def _unlinked(shown: TextObject, results: Sequence[Any], others: Sequence[Any]) -> dict[str, Span]:
    """The spans by their regions' ids."""
    typed = typed_in([*results, *others])
    linked = {str(each["id"]) for each, lines in typed if lines and shown.holds_concepts(each)}
    marked = sorted(shown.to_marked(results)[0], key=lambda each: each.span, reverse=True)
    inside = ((id_, span) for id_, span in marked if 0 <= span.start < span.end <= len(shown.text))
    return {
        str(id_): Span(*trim(shown.text, at.start, at.end), at.label) for id_, at in inside if str(id_) not in linked
    }


def with_concepts(shown: TextObject, drawn: Sequence[Any], others: Sequence[Any], linking: Linking) -> Iterator[Any]:
    """The `drawn` results of a text. A region that has no concept there or in `others` gets one, and its note."""
    spans = _unlinked(shown, drawn, others)
    candidates = linking.candidates(shown.text, spans.values())
    links = {each.span: each for each in likeliest(candidates)}
    for result in drawn:
        span = spans.pop(str(result["id"]), None)
        link = links.get(span) if span else None
        yield with_note(result, candidates.get(span, ()), link) if span else result
        yield from concept_result(shown, result, link) if link else ()


def with_notes(
    shown: TextObject, drawn: list[Any], candidates: Mapping[Span, Sequence[Candidate]], links: Iterable[Link]
) -> list[Any]:
    if not shown.tag.concepts:
        return drawn
    given, spans = {each.span: each for each in links}, {shown.region_id(span): span for span in candidates}
    pairs = ((region, spans.get(region["id"])) for region in drawn)
    return [with_note(region, candidates[span], given.get(span)) if span else region for region, span in pairs]
