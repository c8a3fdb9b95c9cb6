"""Details in configs and in results: relations, attributes, concepts, and choices for the whole text."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from ...model.linking.documents import link_of
from ...model.linking.vocabulary import Vocabulary, name_and_id
from ...model.text import Attribute, Choice, Detail, Link, Relation, Span
from ...model.text.spans import attribute_kind, choice_kind, concept_kind, relation_kind, sort_of
from .concepts import concept_results, typed_in
from .labels import AttributeControl, Label
from .object_tag import Config
from .results import LABEL_KINDS, PATH_SEPARATOR, TAXONOMY, Region, by_region, labelling, regions, without_labels
from .shown_tag import ShownTag
from .text_object import Marked, TextObject

ATTRIBUTE_KINDS = "choices", TAXONOMY
"""The control tags that describe a region or a whole text: the `type` of their results, and the values' key."""


def kinds_on_offer(config: Config) -> dict[str, str]:
    """Each listed kind of detail as results write it, with its own name."""
    values = ((control, value) for tag in config for control in tag.attributes for value in control.values)
    kinds = {relation_kind(label): relation_kind(label) for tag in config for label in tag.relations.labels}
    linked = (label for tag in config if tag.concepts for label in tag.labels)
    kinds |= {control.kind_of(each.written): control.kind_of(each.value) for control, each in values}
    return kinds | {concept_kind(label.written): concept_kind(label.name) for label in linked}


def possible_kinds(config: Config) -> frozenset[str] | None:
    """None if tasks bring choices of their own."""
    is_open = any(each.control.field for tag in config for each in tag.attributes)
    return None if is_open else frozenset([relation_kind(""), *kinds_on_offer(config).values()])


def can_choose(config: Config, name: str) -> bool:
    """Whether it is a relation's label or the value of an attribute or a choice, or a task may bring it as one."""
    attributes = (each.control.field or name in each.by_value for tag in config for each in tag.attributes)
    return any(attributes) or any(name in tag.relations.labels for tag in config)


def current_kind(config: Config, kind: str, rename: Callable[[str], str]) -> str:
    """Today's name for a kind of detail, which may be written with an alias, an old label or a repeater's index."""
    start, _, written = kind.partition(": " if sort_of(kind) == "relation" else " = ")
    for tag in config:
        if start == "relation" and rename(written) in tag.relations.labels:
            return relation_kind(rename(written))
        for each in tag.attributes:
            if f"{start} = " == each.kind_of("") or re.fullmatch(tag.pattern(each.kind_of("")), f"{start} = "):
                value = each.value(written, rename, {})
                return each.kind_of(value.value if value else written)
    return kind


def is_served(config: Config, from_name: str) -> bool:
    """Whether a result's control tag is one of those that hold concepts, or choices for the whole text."""
    for tag in config:
        names = [each.control.name for each in tag.attributes if not each.is_per_region]
        if any(re.fullmatch(tag.pattern(name), from_name) for name in (*names, *(tag.concepts or ())[:1])):
            return True
    return False


def as_choices(results: Sequence[Any], tags: Iterable[ShownTag]) -> Sequence[Any]:
    """With each attribute of a Labels tag as a `<Choices>` would have it, so that it is not taken for a span."""
    names = [tag.pattern(each.control.name) for tag in tags for each in tag.attributes if each.kind in LABEL_KINDS]

    def changed(result: Any) -> Any:
        match result:
            case {"from_name": str(name), "value": dict(value)} if re.fullmatch("|".join(names), name):
                chosen = {"choices" if key in LABEL_KINDS else key: each for key, each in value.items()}
                return result | {"type": "choices", "value": chosen}
        return result

    return [*map(changed, results)] if names else results


def relations_in(results: Iterable[Any]) -> Iterator[tuple[str, str, str]]:
    """The ids of each relation's head and tail, with each of its labels, or with "" if it has none."""
    for result in results:
        match result:
            case {"type": "relation", "from_id": one, "to_id": other}:
                forward, labels = (str(one), str(other)), result.get("labels")
                ways = {"left": [forward[::-1]], "bi": [forward, forward[::-1]]}.get(str(result.get("direction")))
                names = [*map(str, labels)] if isinstance(labels, list) and labels else [""]
                yield from ((*ends, name) for ends in ways or [forward] for name in names)


def describing(results: Sequence[Any]) -> Iterator[tuple[dict[str, Any], list[Any]]]:
    """The results that choose something for a region that another result labels, each with what it chooses."""
    labels = {id(each): each.get("id") for each in labelling(results)}
    ids = {str(each) for each in labels.values() if each is not None}
    for result in results:
        match result:
            case {"id": region, "from_name": str(), "value": dict(value)} if str(region) in ids:
                chosen = (value[kind] for kind in ATTRIBUTE_KINDS if isinstance(value.get(kind), list))
                yield from ((result, each) for each in chosen if id(result) not in labels)


def attributes_in(results: Sequence[Any]) -> Iterator[tuple[str, str, str]]:
    """The region's id, the control tag's name and each value as it is written."""
    for result, chosen in describing(results):
        yield from ((str(result["id"]), result["from_name"], value) for value in _written(chosen))


def choices_in(results: Sequence[Any]) -> Iterator[tuple[dict[str, Any], list[str]]]:
    """The results that choose for a whole object, each with its values as they are written."""
    of_regions = {id(result) for result, _ in describing(results)}
    for result in results:
        match result:
            case {"from_name": str(), "value": {"choices": list(chosen), **rest} | {"taxonomy": list(chosen), **rest}}:
                if not rest and id(result) not in of_regions:
                    yield result, _written(chosen)


def _written(chosen: list[Any]) -> list[str]:
    return [PATH_SEPARATOR.join(map(str, each)) if isinstance(each, list) else str(each) for each in chosen]


def first_of_each(pairs: Iterable[tuple[Any, Span]]) -> dict[str, Span]:
    """The span that stands for each region's id: of several, that with the first label in the alphabet."""
    return {str(id_): span for id_, span in sorted(pairs, key=lambda pair: pair[1], reverse=True) if id_ is not None}


def written_details(results: Sequence[Any], counts: Callable[[str], bool] = bool) -> list[tuple[Any, ...]]:
    """Each detail whatever the config: its kind as it is written, and then the fields of each of its `Region`s.

    A concept has its id after those, and a choice has its object tag's name. Both come only from a tag that `counts`.
    """
    if are_plain(results):
        return []
    found: dict[str, Region] = {id_: min(regions(own)) for id_, own in by_region(results).items()}
    relations = ((relation_kind(label), ends) for *ends, label in relations_in(results))
    attributes = ((attribute_kind(name, value), [id_]) for id_, name, value in attributes_in(results))
    details = ((kind, ids) for kind, ids in (*relations, *attributes) if found.keys() >= set(ids))
    written = [(kind, *(field for id_ in ids for field in found[id_])) for kind, ids in details]
    for result, lines in typed_in(results):
        if lines and counts(result["from_name"]) and (region := found.get(str(result["id"]))):
            written.append((concept_kind(region[-1]), *region, name_and_id(lines[-1])[1]))
    for result, values in choices_in(results):
        if counts(name := result["from_name"]):
            written += [(choice_kind(name, value), str(result.get("to_name"))) for value in values]
    return written


def relations_of(results: Sequence[Any], to_name: str) -> Iterator[tuple[str, str, str]]:
    """Those that one text answers for: it has their head, or else their tail if no text has the head."""
    texts = {str(each.get("id")): each.get("to_name") for each in labelling(results)}
    return (each for each in relations_in(results) if texts.get(each[0], texts.get(each[1])) == to_name)


def read_details(
    shown: TextObject,
    results: Sequence[Any],
    marked: Iterable[Marked],
    rename: Callable[[str], str] = str,
    offered: Mapping[str, str] | None = None,
    vocabulary: Vocabulary | None = None,
) -> tuple[list[Detail], Counter[str]]:
    """Those of a text and of the spans `marked` on it; and those that could not be read, counted by reason."""
    if are_plain(results := as_choices(results, [shown.tag])):
        return [], Counter()
    spans, tag = first_of_each(marked), shown.tag
    details, left_out = list[Detail](), Counter[str]()
    for head, tail, written in relations_of(results, tag.name):
        label = rename(written) if rename(written) in tag.relations.labels else written
        if head not in spans or tail not in spans or spans[tail] == spans[head]:
            left_out["relation: it does not join two spans of the same text"] += 1
        elif label and label not in tag.relations.labels:
            left_out[f"relation: the labeling config has no relation {written!r}"] += 1
        else:
            details.append(Relation(spans[head], spans[tail], label))
    controls = {tag.indexed(each.control.name): each for each in tag.attributes if each.is_per_region}
    for id_, name, written in attributes_in(results):
        if id_ not in spans or tag.control(name):
            continue
        if name in controls and (value := controls[name].value(written, rename, offered or {})):
            details.append(Attribute(spans[id_], value.tag, value.value))
        else:
            left_out[f"attribute: the labeling config has no choice {written!r} in {name!r}"] += 1
    links = dict[Span, Link]()
    for result, lines in typed_in(results) if tag.concepts else ():
        if lines and shown.holds_concepts(result) and (span := spans.get(str(result["id"]))):
            links[span] = link_of(span, lines[-1], vocabulary)
            left_out.update(["concept: its span has several, and the last one counts"] * len(lines[1:]))
    for result, values in choices_in(results):
        if not (control := shown.chosen_by(result)):
            continue
        for written in values:
            if value := control.value(written, rename, offered or {}):
                details.append(Choice(value.tag, value.value))
            else:
                left_out[f"choice: the labeling config has no choice {written!r} in {result['from_name']!r}"] += 1
    return [*details, *links.values()], left_out


def detail_results(shown: TextObject, drawn: Sequence[dict[str, Any]], details: Iterable[Detail]) -> list[Any]:
    """The results that follow the `drawn` regions, for the details that are theirs and that the config has."""
    by_id, tag = {region["id"]: region for region in drawn}, shown.tag
    controls = {each.control.name: each for each in tag.attributes if each.is_per_region}
    links, choices = defaultdict[tuple[str, ...], list[str]](list), defaultdict[tuple[str, str], list[Label]](list)
    details = sorted(details, key=lambda each: -each.score)
    for detail in (each for each in details if isinstance(each, Relation | Attribute)):
        ids = tuple(shown.region_id(span) or "" for span in detail.spans)
        if len(by_id.keys() & ids) < len(ids):
            continue
        if isinstance(detail, Relation):
            links[ids] += [detail.label] * (detail.label in ("", *tag.relations.labels))
        elif (control := controls.get(detail.name)) and (value := control.by_value.get(detail.value)):
            labels = {label for *_, label in regions([by_id[ids[0]]])}
            if not control.when_labels or labels & control.when_labels:  # or Submit would drop it
                choices[ids[0], detail.name].append(value)
    attributes = (
        _attribute_result(shown, by_id[id_], controls[name], values) for (id_, name), values in choices.items()
    )
    most = None if tag.relations.multiple else 1
    concepts = concept_results(shown, drawn, [each for each in details if isinstance(each, Link)])
    of_the_text = _choice_results(shown, [each for each in details if isinstance(each, Choice)])
    relations = relation_results({ids: labels[:most] for ids, labels in links.items()})
    return [*attributes, *concepts, *of_the_text, *relations]


def relation_results(labels: Mapping[tuple[str, ...], Iterable[str]]) -> Iterator[dict[str, Any]]:
    """From the labels of each pair of ids. Two opposite relations with the same labels are one that runs both ways."""
    for (head, tail), names in labels.items():
        is_mutual = set(labels.get((tail, head), ())) == set(names)
        if names and (head < tail or not is_mutual):
            ends = {"from_id": head, "to_id": tail, "direction": "bi" if is_mutual else "right"}
            yield {"type": "relation", **ends, "labels": sorted(filter(None, set(names)))}


def are_plain(results: Iterable[Any]) -> bool:
    """A quick look, so that a project without details is not slowed by the search for them."""
    return all(isinstance(each, dict) and each.get("type") in LABEL_KINDS for each in results)


def _attribute_result(
    shown: TextObject, region: dict[str, Any], of: AttributeControl, values: list[Label]
) -> dict[str, Any]:
    return {"id": region["id"], **_chosen(shown, of, values, without_labels(region))}


def _choice_results(shown: TextObject, likeliest_first: Sequence[Choice]) -> Iterator[dict[str, Any]]:
    for of in (each for each in shown.tag.attributes if not each.is_per_region):
        if own := [each for each in likeliest_first if each.name == of.control.name and each.value in of.by_value]:
            id_ = hashlib.sha256(ascii((shown.tag.name, of.control.name)).encode()).hexdigest()[:12]
            chosen = _chosen(shown, of, [of.by_value[each.value] for each in own], {})
            yield {"id": id_, **chosen, "score": round(own[0].score, 4)}


def _chosen(shown: TextObject, of: AttributeControl, values: list[Label], position: dict[str, Any]) -> dict[str, Any]:
    best = [*dict.fromkeys(values)][: of.control.max_usages if of.control.multiple else 1]
    chosen = [list(each.path) if each.kind == TAXONOMY else each.written for each in best]
    names = {"from_name": shown.tag.indexed(of.control.name), "to_name": shown.tag.name}
    return {**names, "type": of.kind, "value": position | {of.kind: chosen}}
