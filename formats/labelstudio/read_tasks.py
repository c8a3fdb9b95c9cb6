"""The shapes in which Label Studio exports tasks, each read as tasks with the annotations that count."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from pydantic import AliasChoices, BaseModel, Field

from ...backend.labelstudio import messages
from ...model.learning.vote import Vote, deciding, one_each
from ..entries import Place, Record, Records, Report
from ..input_file import InputFile

_BOOKKEEPING = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement", "history"}
_is_in_thousands = re.compile(r"\d{1,3}([,.'’\s])\d{3}(\1\d{3})*((?!\1)[,.]\d+)?").fullmatch


class _Annotation(messages.Annotation):
    """Files written for import have no ids, and exports before Label Studio 1.0 say `skipped`."""

    id: Any = None
    task: Any = None
    completed_by: Any = None
    was_cancelled: bool = Field(False, validation_alias=AliasChoices("was_cancelled", "skipped"))

    @property
    def age(self) -> tuple[float, int]:
        return self.updated_at.timestamp() if self.updated_at else 0, self.id if isinstance(self.id, int) else 0


@dataclass(frozen=True)
class _Vote(Vote):
    annotation: _Annotation

    @property
    def about(self) -> Record:
        """As JSON Lines would have it."""
        about = {"annotator": self.annotator, "annotation_id": self.annotation.id, "lead_time": self.annotation.seconds}
        return about | {"ground_truth": self.ground_truth and self.submitted, "imported": not self.submitted}


class _Task(BaseModel):
    id: Any = None
    data: Record
    annotations: list[_Annotation] | None = Field(None, validation_alias=AliasChoices("annotations", "completions"))


@dataclass(frozen=True)
class Task:
    place: Place
    id: Any
    data: Record
    results: list[list[Any]]  # of each annotation that counts, oldest first
    unlabelled: str | None  # why no annotation counts
    about: Record = field(default_factory=dict)  # its annotation, if each is read apart
    voters: list[str] = field(default_factory=list)  # of the results, if there are several


def is_storage(file: InputFile) -> bool:
    return _is_stored(file.first)


def is_json(file: InputFile) -> bool:
    return isinstance(file.first.get("data"), dict) and "text" not in file.first and "annotation_id" not in file.first


def is_rows(file: InputFile) -> bool:
    return "annotation_id" in file.first or any(is_region_list(v) for _, row in file.records for v in row.values())


def _is_stored(record: Record) -> bool:
    return "result" in record and isinstance(record.get("task"), dict)


def is_region_list(value: Any) -> bool:
    """Whether this is what JSON-MIN and CSV hold under the name of a Labels tag."""
    regions = (each for each in (value if isinstance(value, list) else ()) if isinstance(each, dict))
    return any("start" in each and "label" not in each and any(map(_has_labels, each)) for each in regions)


def _has_labels(key: str) -> bool:
    return key.endswith(("labels", "taxonomy"))


def from_json(records: Records, report: Report) -> Iterator[Task]:
    """Each record is a task that holds its annotations."""
    for place, record in records:
        task = place.parse(_Task, record)
        annotations = task.annotations or []
        submitted = [each for each in annotations if not each.discarded]
        if checked := sorted((each for each in submitted if not each.unchecked), key=lambda each: each.age):
            votes = [
                _Vote(each.completed_by, each.by_a_person, each.ground_truth, each.age[0], each) for each in checked
            ]
            if report.wants_each_annotation:
                for vote in one_each([each for each in votes if each.submitted] or votes):
                    yield Task(place, task.id, task.data, [vote.annotation.result], None, vote.about)
                continue
            voters = deciding(one_each(votes))
            for _ in annotations[len(voters) :]:
                report.count_label(place, "annotation", "left out: another of the same task counts")
            if voters[1:]:
                report.count_label(place, "task", "with several annotations, merged by a vote for each span")
            results = [each.annotation.result for each in voters]
            yield Task(place, task.id, task.data, results, None, voters=[each.voter for each in voters])
        else:
            discarded = "skipped" if all(each.was_cancelled for each in annotations) else "rejected by a reviewer"
            reason = "an unchecked copy of a prediction" if submitted else discarded if annotations else "not annotated"
            yield Task(place, task.id, task.data, [], reason)


def from_storage(records: Records, report: Report) -> Iterator[Task]:
    """Each record is an annotation that holds its task."""
    tasks: dict[str, tuple[Place, Record]] = {}
    for place, record in records:
        if not _is_stored(record):
            raise place.error("not an annotation with its `task` and `result`, as the first is")
        task = record["task"]
        key = repr((task.get("id", place), task.get("data")))
        tasks.setdefault(key, (place, task | {"annotations": []}))[1]["annotations"].append(record)
    return from_json(list(tasks.values()), report)


def from_rows(records: Records, report: Report, trusts_untimed: bool = False) -> Iterator[Task]:
    """JSON-MIN and CSV: a row for each annotation, with the task's data and the regions of each tag side by side.

    One with an empty `lead_time` may be an import, which counts, or an unchecked copy of a prediction, which does not.
    """
    tags = sorted({name for _, row in records for name, value in row.items() if is_region_list(value)})
    rows_of_task = defaultdict(list)
    for place, row in records:
        data = {name: value for name, value in row.items() if name not in _BOOKKEEPING and name not in tags}
        # Joined exports can repeat an id, so the rows of a task must also share their longest text.
        longest = max((value for value in data.values() if isinstance(value, str)), key=len, default="")
        rows_of_task[repr(row.get("id") or place), longest].append((place, row, data))

    tasks = []
    for rows in rows_of_task.values():
        annotations: list[Record] = []
        for _, row, _ in rows:
            regions = ((tag, region) for tag in tags if isinstance(row.get(tag), list) for region in row[tag])
            results = [{"type": "labels", "to_name": tag, "value": region} for tag, region in regions]
            if results or row.get("annotation_id", "unknown") not in (None, ""):
                # Spreadsheets rewrite times, so they are read only where they decide something.
                updated_at = (row.get("updated_at") or None) if len(rows) > 1 else None
                by = {"completed_by": row.get("annotator"), "lead_time": seconds_in(row.get("lead_time"))}
                by |= {"id": row.get("annotation_id")} if report.wants_each_annotation else {}
                annotations.insert(0, {"result": results, "updated_at": updated_at, **by})  # rows come newest first
        place, row, data = rows[0]
        is_untimed = all(each.get("lead_time", "unknown") in (None, "") for _, each, _ in rows)
        if annotations and is_untimed and report.wants_labels and not trusts_untimed:
            cause = "an annotation without a `lead_time` is imported or an unchecked copy of a prediction"
            raise place.error(f"{cause}; export as JSON, which tells which, or say --format label-studio to keep both")
        tasks.append((place, {"id": row.get("id"), "data": data, "annotations": annotations}))
    return from_json(tasks, report)


def seconds_in(cell: Any) -> float | None:
    """Zero if a spreadsheet has made it into something else, as it still shows that a person worked.

    A lone comma or point marks decimals. Several are what a spreadsheet made of a point that it did not know.
    """
    written = str(cell).strip()
    if (grouped := _is_in_thousands(written)) and (grouped[3] or grouped[1] not in ",."):
        written = written.replace(grouped[1], "")
    try:
        seconds = float(written.replace(",", ".")) if cell else None
    except ValueError:
        return 0
    return seconds if seconds is None or 0 <= seconds < math.inf else 0
