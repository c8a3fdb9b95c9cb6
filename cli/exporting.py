"""A project's merged annotations as files that stand alone."""

import math
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..backend.projects.curation import curation_of, evidence_of
from ..backend.projects.schema import LabelSchema
from ..backend.store import Database, ProjectRow, labelled_tasks
from ..formats.entries import Entry, Place, Report
from ..formats.writers.output import Output
from ..model.text import Document, describe_left_out, trimmed_details, trimmed_spans
from . import writing
from .console import tell

if TYPE_CHECKING:
    pass


def write_annotations(database: Database, key: str, output: Output, group_by: str | None) -> None:
    left_out: Counter[str] = Counter()
    with database.read() as session:
        schema = LabelSchema.of(project := session.get_one(ProjectRow, key))
        tasks = {task.id: task for task in labelled_tasks(session, key)}
    # All at once, as only the other tasks show which kinds of detail one was not asked for.
    texts = sorted(schema.read(tasks.values(), left_out, longest=math.inf), key=lambda text: text.task)
    data = {number: task.data for number, task in tasks.items() if isinstance(task.data, dict)}
    fields = [{"task": text.task} | data.get(text.task, {}) for text in texts]  # to group by
    evidence = evidence_of(project)
    entries = [_entry(text.task, text.merged(evidence), left_out) for text in texts]
    for entry in entries if any("relations" in each.record for each in entries) else ():
        entry.record.setdefault("relations", [])
    for warning in describe_left_out(left_out):
        tell(f"warning: {warning}")
    writing.write(output, entries, Report(), group_by, fields, curation_of(project).is_test)


def _entry(task: int, document: Document, left_out: Counter[str]) -> Entry:
    inside = [span for span in document.spans if 0 <= span.start <= span.end <= len(document.text)]
    left_out["outside the text"] += len(document.spans) - len(inside)
    document = replace(document, spans=tuple(inside))
    trimmed = replace(document, spans=tuple(trimmed_spans(document))).with_details(trimmed_details(document))
    return Entry.of_document(Place(Path(f"task {task}")), trimmed, {"task": task})
