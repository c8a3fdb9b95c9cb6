"""The `relations` in other tools' JSON. Each tool has its own way to name a relation's two spans."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from ..model.text import Relation, Span
from .details import relations_of
from .entries import Place, Record, Report

NOT_ON_SPANS = "left out: not on spans that were read"
NOT_READ = "left out: in a form that is not read"

Ends = tuple[str, str, str]  # the names of the head and the tail, and the label


def of_spert(relation: Any) -> Ends | None:
    """By their indexes."""
    match relation:
        case {"head": head, "tail": tail, "type": str(label)}:
            return as_name(head), as_name(tail), label
    return None


def of_gliner(relation: Any) -> Ends | None:
    """By their indexes."""
    match relation:
        case [head, tail, str(label)]:
            return as_name(head), as_name(tail), label
    return None


def of_doccano(relation: Any) -> Ends | None:
    """By their ids."""
    match relation:
        case {"from_id": head, "to_id": tail, "type": str(label)}:
            return as_name(head), as_name(tail), label
    return None


def as_name(value: Any) -> str:
    """The same for 7, for pandas' 7.0 and for "7"."""
    return str(value).strip().removesuffix(".0")


def by_index(spans: Iterable[Span]) -> dict[str, Span]:
    return {str(index): span for index, span in enumerate(spans)}


def relations_in(
    place: Place, record: Record, ends_of: Callable[[Any], Ends | None], spans: Mapping[str, Span], report: Report
) -> Iterator[Relation]:
    """`spans` are under the names that `ends_of` gives."""
    for ends in map(ends_of, relations_of(record)):
        if not ends:
            report.count_label(place, "relation", NOT_READ)
        elif ends[0] in spans and ends[1] in spans:
            yield Relation(spans[ends[0]], spans[ends[1]], ends[2].strip())
        else:
            report.count_label(place, "relation", NOT_ON_SPANS)


def with_prodigys_as_ours(place: Place, record: Record, report: Report) -> Iterator[Any]:
    """The relations of a line of JSON Lines. Prodigy repeats both spans in each, and may also join bare tokens."""
    indexes = {_marks(span): index for index, span in enumerate(record["spans"])}
    for relation in relations_of(record):
        match relation:
            case {"head_span": dict(head), "child_span": dict(tail), "label": str(label)}:
                if _marks(head) in indexes and _marks(tail) in indexes:
                    yield {"head": indexes[_marks(head)], "tail": indexes[_marks(tail)], "label": label.strip()}
                else:
                    report.count_label(place, "relation", NOT_ON_SPANS)
            case _:
                yield relation


def _marks(span: Record) -> tuple[str, ...]:
    return tuple(as_name(span.get(key)) for key in ("start", "end", "label"))
