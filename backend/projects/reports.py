"""Figures from the annotations: the edits that suggestions saved, and how far annotators agree."""

from collections import defaultdict
from typing import Any

from sqlalchemy.orm import Session

from ...model import constants
from ...model.learning.edits import Edits
from ...model.learning.vote import agreement
from ..settings import version_name
from ..store import labelled_ids, labelled_tasks, measured_edits
from .schema import LabelSchema


def work_saved(session: Session, project: str, schema: LabelSchema | None) -> dict[str, Any]:
    """Edits over all annotations that began from a suggestion: overall, and by version, label and annotator."""
    cells: dict[tuple[int, int | None, str], list[list[int]]] = defaultdict(list)
    for version, annotator, labels in measured_edits(session, project):
        for label, counts in labels.items():
            cells[version or 0, annotator, label].append(counts)
    overall = Edits()
    groups: dict[str, dict[str, Edits]] = {name: defaultdict(Edits) for name in ("versions", "labels", "annotators")}
    for (version, annotator, label), rows in cells.items():
        overall += (edits := Edits(*map(sum, zip(*rows, strict=True))))
        groups["versions"][version_name(version)] += edits
        groups["labels"][(schema and schema.current_name(label)) or label] += edits
        groups["annotators"][str(annotator or "unknown")] += edits
    return overall.as_dict() | {key: {n: edits.as_dict() for n, edits in each.items()} for key, each in groups.items()}


def agreement_by_label(session: Session, project: str, schema: LabelSchema) -> dict[str, dict[str, float]]:
    """Over the latest tasks that have several annotations."""
    tasks = labelled_tasks(session, project, labelled_ids(session, project, fewest=2)[-constants.AGREEMENT_TASKS :])
    scores = agreement([document for _, document in text.annotations] for text in schema.read(tasks))
    return {label: {"f1": score.f1, "spans": score.gold + score.predicted} for label, score in scores.items()}
