"""The details in a line of JSON Lines. Other tools use the same keys for other things."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from ..model.text import Attribute, Choice, Detail, Link, Relation, Span

Record = dict[str, Any]

_is_an_index = re.compile(r"-?\d{1,18}(\.0)?").fullmatch  # pandas writes 0.0, and other tools "0"


def is_relation(value: Any) -> bool:
    """Whether it is in our form, in which `head` and `tail` are indexes into the spans."""
    match value:
        case {"head": head, "tail": tail, **others} if _is_an_index(str(head)) and _is_an_index(str(tail)):
            label = others.get("label")
            return isinstance(label, str) or (label is None and others.keys() <= {"label", "score"})
    return False


def ends_of(relation: Record) -> tuple[int, int]:
    return int(float(relation["head"])), int(float(relation["tail"]))


def relations_of(record: Record) -> list[Any]:
    found = record.get("relations")
    return found if isinstance(found, list) else []


def without_relations(record: Record) -> Record:
    """Without any in our form, which mean nothing once the spans are replaced."""
    is_ours = "relations" in record and any(map(is_relation, relations_of(record)))
    return {key: value for key, value in record.items() if not (is_ours and key == "relations")}


def values_of(attributes: Any) -> list[tuple[str, str]] | None:
    """The names and values in `attributes` or `choices`, or None if that has another form. One value needs no list."""
    if not isinstance(attributes or {}, dict):
        return None
    lists = ((name, each if isinstance(each, list) else [each]) for name, each in (attributes or {}).items())
    pairs = [
        (name, value) for name, values in lists for value in values if value is not False and value not in (None, "")
    ]
    if not all(name and isinstance(value, str | int | float) for name, value in pairs):
        return None
    return [(name.strip(), "true" if value is True else str(value).strip()) for name, value in pairs]


def concept_of(span: Record) -> str | None:
    """Empty if it has none, and None if its `concept` has another form. pandas writes the id 22298006 as 22298006.0."""
    match span.get("concept"):
        case None:
            return ""
        case str(concept):
            return concept.strip()
        case int(number) | float(number) if not isinstance(number, bool) and number % 1 == 0:
            return str(int(number))
    return None


def choices_of(record: Record) -> list[Choice]:
    return [Choice(*pair) for pair in values_of(record.get("choices")) or ()]


def details_of(record: Record, spans: Sequence[Span]) -> Iterator[Detail]:
    """`spans` are the record's, in its order."""
    for span, written in zip(spans, record.get("spans", ()), strict=True):
        yield from (Attribute(span, *pair) for pair in values_of(written.get("attributes")) or ())
        if concept := concept_of(written):
            yield Link(span, concept)
    yield from choices_of(record)
    for each in filter(is_relation, relations_of(record)):
        head, tail = ends_of(each)
        if head in range(len(spans)) and tail in range(len(spans)):
            yield Relation(spans[head], spans[tail], (each.get("label") or "").strip())
