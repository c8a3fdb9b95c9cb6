"""The annotations that a project's model disputes: found after each training, and listed until they are changed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy.orm import Session

from ...model import constants
from ...model.learning.review import likeliest_error
from ...model.text import Span
from ..store import VersionRow, labelled_tasks
from .schema import LabelledText, LabelSchema


@dataclass(frozen=True)
class ListedError:
    task: int
    annotation: int
    annotator: int | None
    text: str
    marked: list[str]  # the annotation's labels on that text, if any
    suggested: str
    score: float


def find_errors(texts: Sequence[LabelledText], found: Sequence[Sequence[Span]]) -> list[dict[str, Any]]:
    """The likeliest ones, to store with a version: at most one for an annotation, and without any of its text."""
    errors: list[dict[str, Any]] = []
    for text, spans in zip(texts, found, strict=True):
        for submission, document in text.annotations:
            if error := likeliest_error(document, spans):
                where = {"task": text.task, "tag": text.tag, "annotation": submission.id, **vars(error.span)}
                errors.append(where | {"marked": error.marked, "updated_at": submission.updated_at})
    return sorted(errors, key=lambda error: -error["score"])[: constants.ERRORS_LISTED]


def list_errors(session: Session, version: VersionRow, schema: LabelSchema) -> Iterator[ListedError]:
    """Those that the version found, less any whose annotation has changed since."""
    tasks = labelled_tasks(session, version.project, sorted({error["task"] for error in version.suspected_errors}))
    pairs = ((text.tag, *pair) for text in schema.read(tasks) for pair in text.annotations)
    standing = {(each.id, each.updated_at, tag): (each, document) for tag, each, document in pairs}
    for error in version.suspected_errors:
        if found := standing.get((error["annotation"], error["updated_at"], error["tag"])):
            submission, document = found
            where = error["task"], submission.id, submission.annotator, document.text[error["start"] : error["end"]]
            yield ListedError(*where, error["marked"], error["label"], error["score"])
