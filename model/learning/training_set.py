"""All that a project's next model may learn from, and what is set aside to judge it."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Self

from .. import constants
from .documents import TrainingDocument, is_held_out, text_id
from .version import Lineage


class Origin(StrEnum):
    ANNOTATED = "annotated"
    BORROWED = "borrowed"  # from a file or from another project
    BY_SOURCES = "labelled by sources"  # an open task, in which an entity may well be unmarked
    BY_MODEL = "labelled by the model"  # an open task, which gets its spans during the training


_WEIGHTS = {
    Origin.ANNOTATED: 1,
    Origin.BORROWED: constants.BORROWED_WEIGHT,
    Origin.BY_SOURCES: constants.GUESSED_WEIGHT,
    Origin.BY_MODEL: constants.GUESSED_WEIGHT,
}


@dataclass(frozen=True)
class TrainingText:
    document: TrainingDocument
    origin: Origin = Origin.ANNOTATED
    lender: str = ""  # of a borrowed text; it changes when the source is replaced

    @property
    def weight(self) -> float:
        return _WEIGHTS[self.origin]


@dataclass(frozen=True)
class TrainingSet:
    texts: Sequence[TrainingText]  # the annotated ones first, newest first
    held_out: Sequence[TrainingDocument] = ()  # they judge a candidate, and do nothing else
    test_set: Sequence[TrainingDocument] = ()  # it is only scored, and decides nothing
    barred: Set[str] = frozenset()  # what no model that serves may have learned: keys, and each test text's `text_id`
    deleted: Set[str] = frozenset()  # the keys of open tasks that are gone

    @classmethod
    def of(
        cls,
        annotated: Sequence[TrainingDocument],
        others: Iterable[TrainingText] = (),
        test_set: Sequence[TrainingDocument] = (),
        erased: Set[str] = frozenset(),
        deleted: Set[str] = frozenset(),
    ) -> Self:
        """`annotated` are oldest first. No text is learned twice, or learned and also judged or tested on."""
        tested, others = {text_id(each.text) for each in test_set}, list(others)
        in_test_set = {each.key for each in annotated if tested and text_id(each.text) in tested}
        own = [each for each in annotated if each.key not in in_test_set]
        held_out = [each for each in own if is_held_out(each.text) and each.weight == 1]
        trainable = [each for each in own if not is_held_out(each.text)]
        if _spans(held_out) < constants.SPANS_TO_HOLD_OUT or not _spans(trainable):
            held_out, trainable = [], own
        texts = [TrainingText(each) for each in reversed(trainable)]
        taken = tested | {text_id(each.text) for each in (own if others else ())}
        for each in others:
            if not is_held_out(each.document.text) and (id_ := text_id(each.document.text)) not in taken:
                texts.append(each)
                taken.add(id_)
        return cls(texts, held_out, test_set, tested | in_test_set | erased, deleted)

    def having(self, origin: Origin) -> list[TrainingText]:
        return [each for each in self.texts if each.origin is origin]

    @cached_property
    def annotated(self) -> list[TrainingDocument]:
        """Newest first."""
        return [each.document for each in self.having(Origin.ANNOTATED)]

    @property
    def own_texts(self) -> list[str]:
        """Those that tell the project's language. Borrowed ones do only while it has no others."""
        own = [*self.annotated, *self.held_out, *(each.document for each in self.having(Origin.BY_SOURCES))]
        return [each.text for each in own] or [each.document.text for each in self.texts]

    @cached_property
    def words(self) -> int:
        return sum(each.words for each in self.annotated)

    @cached_property
    def lenders(self) -> frozenset[str]:
        return frozenset(each.lender for each in self.having(Origin.BORROWED))

    def bars(self, model: Lineage) -> bool:
        """Whether a model has learned something that is erased, no longer lent, or in the test set."""
        keys = model.learned, model.others, model.open_texts
        return not (all(map(self.barred.isdisjoint, keys)) and model.lenders <= self.lenders)

    def lacks(self, model: Lineage) -> bool:
        """Whether a model has learned something that has been deleted, left out or held out since."""
        keys = {each.key for each in self.annotated}
        return not (keys.issuperset(model.learned) and self.deleted.isdisjoint(model.others))


def _spans(documents: Iterable[TrainingDocument]) -> int:
    """A text that has only choices counts as one."""
    return sum(len(each.spans) or bool(each.choices) for each in documents)
