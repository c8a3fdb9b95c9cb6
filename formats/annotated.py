"""Files as a review reads them: each annotation apart, with who made it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field

from ..model.learning.documents import TrainingDocument, count_words
from ..model.learning.vote import merge
from ..model.review.annotations import AnnotatedText, Annotation, Effort
from .entries import Entry


def _person(value: Any) -> Any:
    """Label Studio writes an object or a number, which a table turns into text."""
    value = value.get("email") or value.get("id") if isinstance(value, dict) else value
    return value.strip() or None if isinstance(value, str) else value


class _About(BaseModel):
    id: Any = None
    annotator: Annotated[str | int | None, BeforeValidator(_person)] = None
    annotation_id: Any = None
    lead_time: Annotated[float | None, BeforeValidator(lambda value: value or None)] = Field(None, allow_inf_nan=False)
    ground_truth: Annotated[bool, BeforeValidator(lambda value: value or False)] = False


def for_review(entries: Sequence[Entry]) -> tuple[list[AnnotatedText], list[Effort], list[dict[str, Any]]]:
    """Rows with the same text are annotations of one text. Each annotation's id is its index in the last list, which
    has its `task` and `annotation` as the file names them.
    """
    groups: list[list[Annotation]] = []
    by_text, efforts, names = defaultdict[str, list[list[Annotation]]](list), [], []
    for index, entry in enumerate(entries):
        about = entry.place.parse(_About, {str(key).strip().lower(): value for key, value in entry.record.items()})
        annotation = Annotation(index, about.annotator, entry.document, about.ground_truth)
        copies = by_text[annotation.document.text]
        if not copies or any(each.annotator == about.annotator for each in copies[-1]):
            copies.append([])
            groups.append(copies[-1])
        copies[-1].append(annotation)
        efforts.append(Effort(about.annotator, count_words(annotation.document.text), about.lead_time))
        names.append({"task": index + 1 if about.id is None else about.id, "annotation": about.annotation_id})
    return [_voted(task, group) for task, group in enumerate(groups)], efforts, names


def _voted(task: int, annotations: list[Annotation]) -> AnnotatedText:
    deciding = [each for each in annotations if each.ground_truth][-1:] or annotations
    merged = TrainingDocument(**vars(merge([each.document for each in deciding])), key=str(task))
    return AnnotatedText(task, merged, annotations)
