"""What a review is given: texts with their annotations, from a project or from files."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from .. import constants
from ..learning.documents import TrainingDocument
from ..learning.edits import Edits
from ..text import Document, Span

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
    merged: TrainingDocument  # the outcome of the vote
    annotations: list[Annotation]

    @property
    def key(self) -> str:
        return self.merged.key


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

    @property
    def predicted(self) -> list[Span]:
        return [span for span in self.spans if span.score >= constants.PREDICTED]
