"""Without a vocabulary, a name that is typed alone stands for the id that someone has typed with it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Set
from dataclasses import replace

from ..text import Document
from .ngrams import folded

Typed = tuple[str, str]
"""The parts of `Name [ID]`. What was typed alone has no name."""


def typed_on(documents: Iterable[Document]) -> set[Typed]:
    return {(link.name, link.concept) for each in documents for link in each.links}


def ids_by_name(typed: Set[Typed]) -> dict[str, str]:
    """For what was typed alone, is no concept's id, and is the name of just one."""
    named, ids = defaultdict[str, set[str]](set), {id_ for name, id_ in typed if name}
    for name, id_ in typed:
        named[folded(name)].add(id_)
    meant = {alone: named[folded(alone)] for _, alone in typed if alone not in ids}
    return {alone: min(own) for alone, own in meant.items() if len(own) == 1}


def with_ids(document: Document, ids: Mapping[str, str]) -> Document:
    links = tuple(replace(each, concept=ids.get(each.concept, each.concept)) for each in document.links)
    return replace(document, links=links) if links else document
