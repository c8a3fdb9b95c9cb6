"""Whose work counts. The memory, training and the scores all go by the weight that is given here.

Ground truth and ordinary work have the weight 1, and the work of an annotator whom the review doubts has less. Random
labels, and annotators whom the lead has left out, have 0. The phrase memory, the scorer, the held-out scores and
projects that borrow texts read only work of weight 1.
"""

import math
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ..text import trimmed_spans
from .documents import Mended, TrainingDocument
from .vote import Rates, Vote

_UNWANTED = "`leave_out_annotators` names that annotator"
_CARELESS = 'the review doubts that annotator\'s work: correct them, or set "weigh_annotators": false'
_RANDOM = 'their labels look random: correct them, or set "leave_out_random": false'


class Standing(NamedTuple):
    weight: float = 1
    doubt: str = ""  # why it is under 1


@dataclass(frozen=True)
class Evidence:
    """What is known against some of a project's work."""

    unwanted: Container[Any] = ()  # the annotators whom the lead has left out
    careless: Mapping[Any, float] = field(default_factory=dict)  # the review's weights; an import's key is negative
    random: Mapping[str, Any] = field(default_factory=dict)  # by task: who labelled it at random, and when
    rates: Rates = field(default_factory=Rates)  # by which several annotations of a text are merged

    def weigh(self, task: object, work: Vote) -> Standing:
        """An import is not the importer's own work. Random labels count again once they are corrected."""
        if work.ground_truth and work.submitted:
            return Standing()
        if work.annotator in self.unwanted:
            return Standing(0, _UNWANTED)
        voter = work.annotator if work.submitted or work.annotator is None else -work.annotator
        if voter in self.careless:
            return Standing(self.careless[voter], _CARELESS)
        who, until = self.random.get(str(task), (None, -math.inf))
        return Standing(0, _RANDOM) if work.annotator == who and work.updated_at <= until else Standing()

    def trusts(self, task: object, work: Vote) -> bool:
        return self.weigh(task, work).weight == 1


def to_learn(documents: Iterable[TrainingDocument], mended: Mapping[str, Mended]) -> Iterator[TrainingDocument]:
    """A document of low weight is learned only as the review has mended it, or as someone has corrected it since.

    It gets another key. So a model that learned it unmended seems to know something deleted, and is trained anew.
    If the review added or changed a span, nobody has looked for that one's details, so the document teaches none.
    """
    documents = list(documents)
    kinds = frozenset(detail.kind for document in documents for detail in document.details)
    for document in documents:
        if document.weight == 1:
            yield document
        elif document.weight and (found := mended.get(document.key)):
            spans = found.spans if found.digest == document.digest else document.spans
            has_new = found.digest == document.digest and not trimmed_spans(document).issuperset(spans)
            unasked = document.unasked | kinds if has_new else document.unasked
            yield replace(document, spans=spans, unasked=unasked, key=f"{document.key} (mended)")
