"""What a review is given: texts with their annotations, from a project or from files."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from .. import constants
from ..cache import digest
from ..learning.consensus import Decisions, consensus
from ..learning.documents import TrainingDocument
from ..learning.edits import Edits
from ..learning.vote import Ballot, Rates
from ..scoring.calibration import Calibration
from ..text import Document, Span
from ..text.decisions import Decided

Annotator = Any
"""A user's id in Label Studio, or whatever a file calls the person. None if it is not known."""


@dataclass(frozen=True)
class Annotation:
    """One person's labels for one text."""

    id: Any
    annotator: Annotator
    document: Document
    ground_truth: bool = False  # marked so by a person, and not only by an import


@dataclass(frozen=True)
class AnnotatedText:
    """Lists of these are in the order in which they were annotated."""

    task: Any
    merged: TrainingDocument  # the outcome of the vote and of the decisions
    annotations: list[Annotation]
    ballots: Sequence[Ballot] = ()  # of those that take part in the vote
    decisions: Decisions = field(default_factory=Decisions)

    @property
    def key(self) -> str:
        return self.merged.key

    def decided(self, rates: Rates, reading: "Reading | None" = None) -> Decided:
        return consensus(self.ballots, rates, self.decisions, reading.log_odds if reading else {})

    def under(self, rates: Rates, reading: "Reading | None" = None) -> Self:
        """Voted on anew: with the model's vote, if there is a reading."""
        if not self.ballots[1:]:
            return self
        return replace(self, merged=replace(self.merged, **vars(self.decided(rates, reading).document)))


@dataclass(frozen=True)
class Effort:
    """How one annotation of a task came about. Lists of these are oldest first."""

    annotator: Annotator
    words: int
    seconds: float | None
    edits: Edits | None = None  # that lie between our suggestions and the annotation
    held_out: bool = False
    blind: bool = False  # the suggestions were made, but not shown


class Reading(NamedTuple):
    """The scores that a model which never saw a text gives to its marked spans, and to all that are at all likely."""

    fingerprint: str  # of the text and its annotations
    spans: list[Span]
    tokens: int = 1  # that the model learned from

    @property
    def log_odds(self) -> dict[Span, float]:
        """On the scale that is common to all networks."""
        scale = Calibration.expected(self.tokens)
        return {span: scale.log_odds(span.score) for span in self.spans}

    @property
    def predicted(self) -> list[Span]:
        return [span for span in self.spans if span.score >= constants.PREDICTED]


def fingerprint_of(text: str, annotations: Iterable[Document]) -> str:
    marks = {(span.start, span.end, span.label) for each in annotations for span in each.spans}
    return digest(ascii((text, sorted(marks))))[:12]
