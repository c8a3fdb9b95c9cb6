"""One trained version of a project's model."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from pydantic import BaseModel

from .documents import TrainingDocument

if TYPE_CHECKING:
    from ..runtime.tagger import Tagger


class Lineage(BaseModel, frozen=True):
    """What a model has been trained on, in its own round and in the rounds that it continues."""

    base: int = 0  # the number of the imported version that it started from, or 0 if it started from nothing
    learned: dict[str, str] = {}  # each annotated text's key and digest
    others: frozenset[str] = frozenset()  # the keys of the borrowed texts, and of those of open tasks
    open_texts: frozenset[str] = frozenset()  # the `text_id` of each open task's text
    maybe_seen: frozenset[str] = frozenset()  # the keys of held-out texts that its base may have learned
    lenders: frozenset[str] = frozenset()  # of the borrowed texts
    is_taught: bool = False  # whether it learned open tasks as sources had labelled them
    start_words: int = 0  # annotated ones, in the round that started from the base
    is_refined: bool = False  # whether that round was a refining
    until: float = 0  # when the latest of its texts was annotated

    def has_learned(self, document: TrainingDocument) -> bool:
        return self.learned.get(document.key) == document.digest


@dataclass(frozen=True)
class Version:
    tagger: "Tagger"
    lineage: Lineage
