"""What the annotations tell of the model and of the team."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from ...model.learning.edits import Edits
from ...model.learning.vote import agreement
from ..settings import version_name
from ..store.labelled import TRAINABLE, labelled_ids, labelled_tasks
from ..store.tables import AnnotationRow, VersionRow
from .schema import Guidelines

_TASKS_FOR_AGREEMENT = 300


@dataclass(frozen=True)
class LikelySlip:
    task: int
    annotation: int
    annotator: int | None
    text: str
    marked: list[str]  # the annotation's labels on that text, if any
    suggested: str
    score: float


def work_saved(session: Session, project: str, guidelines: Guidelines | None) -> dict[str, Any]:
    """Edits over all annotations that began from a suggestion: overall, and by version, label and annotator."""
    query = select(AnnotationRow.suggested_by, AnnotationRow.annotator, AnnotationRow.edits).where(
        AnnotationRow.project == project, TRAINABLE, AnnotationRow.edits.is_not(None)
    )
    cells: dict[tuple[int, int | None, str], list[list[int]]] = defaultdict(list)
    for version, annotator, labels in session.execute(query.order_by(AnnotationRow.suggested_by)):
        for label, counts in labels.items():
            cells[version or 0, annotator, label].append(counts)
    overall = Edits()
    groups: dict[str, dict[str, Edits]] = {name: defaultdict(Edits) for name in ("versions", "labels", "annotators")}
    for (version, annotator, label), rows in cells.items():
        overall += (edits := Edits(*map(sum, zip(*rows, strict=True))))
        groups["versions"][version_name(version)] += edits
        groups["labels"][(guidelines and guidelines.current_name(label)) or label] += edits
        groups["annotators"][str(annotator or "unknown")] += edits
    return overall.as_dict() | {key: {n: edits.as_dict() for n, edits in each.items()} for key, each in groups.items()}


def agreement_by_label(session: Session, project: str, guidelines: Guidelines) -> dict[str, dict[str, float]]:
    """Over the latest tasks that have several annotations."""
    tasks = labelled_tasks(session, project, labelled_ids(session, project, fewest=2)[-_TASKS_FOR_AGREEMENT:])
    scores = agreement([document for _, document in text.annotations] for text in guidelines.read(tasks))
    return {label: {"f1": score.f1, "spans": score.gold + score.predicted} for label, score in scores.items()}


def likely_slips(session: Session, version: VersionRow, guidelines: Guidelines) -> list[LikelySlip]:
    """Those that the version found, less any whose annotation has changed since. No text is stored with them."""
    tasks = labelled_tasks(session, version.project, sorted({slip["task"] for slip in version.slips}))
    standing = {
        (submission.id, submission.updated_at, text.tag): (submission, document)
        for text in guidelines.read(tasks)
        for submission, document in text.annotations
    }
    slips = []
    for slip in version.slips:
        if found := standing.get((slip["annotation"], slip["updated_at"], slip["tag"])):
            submission, document = found
            words = document.text[slip["start"] : slip["end"]]
            fields = submission.id, submission.annotator, words, slip["marked"], slip["label"], slip["score"]
            slips.append(LikelySlip(slip["task"], *fields))
    return slips
