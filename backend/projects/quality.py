"""A project's quality: how good its suggestions for the open tasks are expected to be."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy.orm import Session

from ...model.review.quality import Shift, quality
from ...model.suggest.catalogue import BORROWED, SLOW
from ..labelstudio.options import parse_options
from ..store import ProjectRow, ReviewRow, VersionRow, queries
from ..store.sources import sources_of
from .schema import LabelSchema


def quality_of(session: Session, project: ProjectRow, schema: LabelSchema | None) -> dict[str, Any] | None:
    """Of the version that serves. None until there is one, and a review."""
    review, version = session.get(ReviewRow, project.key), session.get(VersionRow, (project.key, project.version))
    stored = review.summary.get("quality", {}) if review and parse_options(project.options).review_annotations else {}
    if not (schema and version and (measured := stored.get("measured"))):
        return None
    is_imported = bool(queries.base_of(session, project.key, project.version))
    found = quality(measured, Shift(*stored.get("shift", ())), None if is_imported else version.documents)
    labels = {name: each for label, each in found["labels"].items() if (name := schema.current_name(label))}
    return found | {"labels": labels, "notes": [*_notes(session, project, is_imported, "shift" in stored)]}


def _notes(session: Session, project: ProjectRow, is_imported: bool, knows_open_tasks: bool) -> Iterator[str]:
    """What the figures leave out."""
    if is_imported:
        yield "The figures are of a model trained on this project alone. The imported model that serves may differ"
    if names := [row.name for row in sources_of(session, project.key, (*SLOW, *BORROWED)) if not row.retired]:
        yield f"The figures leave out what these sources add: {', '.join(names)}"
    if not knows_open_tasks:
        yield "No open task could be read, so the figures are for texts like the annotated ones"
