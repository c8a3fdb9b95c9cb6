"""A project's data set as files."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ...backend.delivery.rows import Omissions, Row, annotated_rows
from ...backend.projects.curation import curation_of
from ...backend.projects.schema import LabelSchema
from ...backend.settings import Settings
from ...backend.store import Database, ProjectRow
from ...model.progress import Progress, silent
from ..entries import LABELLED_BY, MODEL, PEOPLE, Entry, Place, Record, Report
from ..labelstudio.other_results import OTHER_RESULTS, with_other_results
from .output import Output, Written
from .spool import Spool

_OUR_KEYS = frozenset(
    {"task", "text", "spans", "relations", "choices", OTHER_RESULTS, "unknown_labels", "unknown_details", LABELLED_BY}
)


class Exported(NamedTuple):
    written: list[Written]
    omissions: Omissions  # in reading the project
    report: Report  # on writing the files


def export(
    settings: Settings,
    database: Database,
    key: str,
    output: Output,
    *,
    everything: bool = False,
    progress: Progress = silent,
) -> Exported:
    """Write the merged annotations; or, with `everything`, the suggestions for all other texts too."""
    omissions, report = Omissions(), Report()
    with database.read() as session:
        project = session.get_one(ProjectRow, key)
    config = LabelSchema.of(project).config
    has_several = len(config) > 1 or any(tag.repeaters for tag in config)
    if everything:
        from ...backend.delivery.everything import all_rows  # which loads torch

        output.check_room_for_the_model()
        rows = all_rows(settings, database, key, omissions, progress)
    else:
        rows = annotated_rows(database, key, omissions, progress)
    with Spool(_entry(row, has_several, everything) for row in rows) as read, Spool(_alike(read)) as entries:
        return Exported(output.write(entries, report, curation_of(project).is_test), omissions, report)


def _entry(row: Row, names_field: bool, names_labeller: bool) -> Entry:
    ours: Record = {"task": row.task} | ({"field": row.tag.field} if names_field else {})
    entry = Entry.of_document(Place(Path(f"task {row.task}")), row.document, ours, scored=row.document.by_model)
    entry = entry.marked(MODEL if row.document.by_model else PEOPLE) if names_labeller else entry
    entry.record.update(_other_data(row, _OUR_KEYS.union(ours)))
    return with_other_results(entry, row.others)


def _other_data(row: Row, ours: frozenset[str]) -> Iterator[tuple[str, object]]:
    """All but the text itself. A key that would be misread gets `original_` before its name."""
    data = row.data if isinstance(row.data, dict) else {}
    for key, value in data.items():
        if key in (row.tag.field, "$undefined$") and value == row.document.text:
            continue
        if key in ours or (key == "answer" and value in ("reject", "ignore")):  # Prodigy's, for a line to leave out
            while key in data:
                key = f"original_{key}"
        yield key, value


def _alike(entries: Iterable[Entry]) -> Iterator[Entry]:
    """If any has `relations`, all have."""
    has_relations = any("relations" in entry.record for entry in entries)
    for entry in entries:
        if has_relations:
            entry.record.setdefault("relations", [])
        yield entry
