"""Spans whose suggested concept was taken away. Only these say "no concept": others may never have been asked."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from ...model.learning.documents import TrainingDocument
from ...model.linking.documents import links_in
from ...model.linking.precedents import NO_CONCEPT
from ...model.text import Link, trimmed_spans
from ..labelstudio.text_object import TextObject
from ..store import LabelledTask
from .suggested import concepts_taken_away


def with_concepts_taken_away(
    document: TrainingDocument, task: LabelledTask, suggested: Mapping[int, list[Any]], opened: Callable[[], TextObject]
) -> TrainingDocument:
    """With a link to `NO_CONCEPT` where a concept of today's vocabulary was suggested, and none took its place."""

    def is_listed(id_: str) -> bool:
        return task.vocabulary is None or task.vocabulary.get(id_) is not None

    own = (concepts_taken_away(suggested[each.id], each.result) for each in task.submissions if each.id in suggested)
    if not (places := {place for taken in own for place, id_ in taken.items() if is_listed(id_)}):
        return document
    shown, links = opened(), {each.span: each for each in links_in(document) if is_listed(each.concept)}
    for span in trimmed_spans(document):
        if (region := shown.written(span)) and region[:-1] in places:
            links.setdefault(span, Link(span, NO_CONCEPT))
    return replace(document, links=tuple(sorted(links.values())))
