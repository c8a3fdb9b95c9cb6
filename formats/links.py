"""The concepts that other tools' files give their spans."""

from collections.abc import Iterable

from ..model.text import Link, Span
from .entries import Place, Report

_NONE = {"", "-", "-1", "NIL"}  # as PubTator, its corpora and spaCy's linker say that there is no concept


def links_of(ids: Iterable[tuple[Place, Span, str]], report: Report) -> list[Link]:
    """A span keeps its first id. One that is made of several, such as D001|D002, stays as it is written."""
    first = dict[Span, str]()
    for place, span, written in ids:
        if (concept := written.strip()) not in _NONE and first.setdefault(span, concept) != concept:
            report.count_label(place, "concept", "left out: its span has another")
    return [Link(span, concept) for span, concept in first.items()]
