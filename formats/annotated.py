"""Files as a review reads them: each annotation apart, with who made it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from ..model.learning.documents import TrainingDocument, count_words
from ..model.learning.vote import Ballot, merge
from ..model.review.annotations import AnnotatedText, Annotation, Effort
from .entries import Entry
from .labelstudio.read_tasks import seconds_in


def for_review(entries: Sequence[Entry]) -> tuple[list[AnnotatedText], list[Effort], list[dict[str, Any]]]:
    """Rows with the same text are annotations of one text.

    Each annotation's id is its index in the last list, which has its `task` and `annotation` as the file names them.
    """
    rows = [{str(key).strip().lower(): value for key, value in entry.record.items()} for entry in entries]
    groups: list[list[Annotation]] = []
    by_text, efforts, names = defaultdict[str, list[list[Annotation]]](list), [], list[dict[str, Any]]()
    for index, (entry, row, annotator) in enumerate(zip(entries, rows, _annotators(rows), strict=True)):
        annotation = Annotation(index, annotator, entry.document, str(row.get("ground_truth")).lower() in ("true", "1"))
        copies = by_text[annotation.document.text]
        if not copies or any(each.annotator == annotator for each in copies[-1]):
            copies.append([])
            groups.append(copies[-1])
        copies[-1].append(annotation)
        seconds = seconds_in(row.get("lead_time")) or None
        efforts.append(Effort(annotator, count_words(annotation.document.text), seconds))
        names.append(
            {"task": index + 1 if row.get("id") is None else row["id"], "annotation": row.get("annotation_id")}
        )
    return [_voted(key, repr(names[group[0].id]["task"]), group) for key, group in enumerate(groups)], efforts, names


def _annotators(rows: Sequence[dict[str, Any]]) -> list[Any]:
    """Label Studio writes an object or a number, which a table turns into text. Imports bear the importer's name."""
    spellings, people = dict[str, Any](), []
    for row in rows:
        value = row.get("annotator")
        value = value.get("email") or value.get("id") if isinstance(value, dict) else value
        name = "" if value is None else str(value).strip()
        people.append(spellings.setdefault(name.casefold(), value if type(value) is int else name) if name else None)
    at_work = {who for who, row in zip(people, rows, strict=True) if row.get("imported") is not True}
    return [
        None if row.get("imported") is True and who in at_work else who for who, row in zip(people, rows, strict=True)
    ]


def _voted(key: int, task: str, annotations: list[Annotation]) -> AnnotatedText:
    deciding = [each for each in annotations if each.ground_truth][-1:] or annotations
    ballots = [Ballot(str(each.annotator), each.document, each.annotator, each.id) for each in deciding]
    return AnnotatedText(task, TrainingDocument(**vars(merge(ballots)), key=str(key)), annotations, ballots)
