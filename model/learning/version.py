"""One trained version of a project's model."""

from dataclasses import dataclass

from pydantic import BaseModel

from ..runtime.tagger import Tagger
from ..suggest.combine import DecisionRule
from .documents import TrainingDocument


class Lineage(BaseModel):
    """What a model has been trained on, in its own round and in the rounds that it continues."""

    learned: dict[str, str] = {}  # each document's key and digest
    first_words: int | None = None  # of its last training from scratch; None if it began as an imported model
    taught_by: str = ""  # the `basis` of what it was taught besides
    has_guesses: bool = False  # whether that had open tasks which sources labelled
    open_texts: list[str] = []  # the `text_id` of each open task's text that it has learned from
    open_tasks: list[int] = []  # the tasks that those were taken from
    refining: tuple[str, int] = ("", 0)  # the preset's digest and the project's words, when one was last asked for
    until: float = 0  # when the latest of them was annotated

    def has_learned(self, document: TrainingDocument) -> bool:
        return self.learned.get(document.key) == document.digest


@dataclass(frozen=True)
class Version:
    tagger: Tagger
    rule: DecisionRule
    lineage: Lineage
