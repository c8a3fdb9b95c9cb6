"""The label stream: its open tasks, and the predictions by which it is ordered.

"Uncertainty sampling" serves the lowest score first, among predictions that bear the project's model version. While
suggestions are live, that is the backend's title. Nothing here deletes a prediction: Submit would then fail for good
for anyone who has it open.
"""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any

from .client import LabelStudio, LabelStudioError, condition
from .messages import OpenTask, Prediction, Project
from .results import Suggestion

_IDS_IN_A_QUERY = 100
_END_OF_TIME = 2**32


def open_tasks(
    studio: LabelStudio, project_id: int, *, after: int = 0, ids: Sequence[int] | None = None
) -> Iterator[OpenTask]:
    """Those that nobody has annotated or skipped, by id."""
    untouched = [condition(column, "equal", "Number", 0) for column in ("total_annotations", "cancelled_annotations")]
    groups = [None] if ids is None else [ids[at : at + _IDS_IN_A_QUERY] for at in range(0, len(ids), _IDS_IN_A_QUERY)]
    for group in groups:
        yield from chain.from_iterable(studio.pages(OpenTask, project_id, untouched, after=after, ids=group))


def our_title(studio: LabelStudio, project: Project) -> str | None:
    """The project's model version, if it is the title of a backend that names its versions as we do."""
    for backend in studio.request("GET", "/api/ml/", params={"project": project.id}):
        if backend["title"] == project.model_version and re.fullmatch(r"v[0-9]+", backend["model_version"] or ""):
            return project.model_version
    return None


def put_first(
    studio: LabelStudio,
    project_id: int,
    title: str,
    tasks: Sequence[tuple[OpenTask, Suggestion]],
    check: Callable[[], None],
) -> None:
    """Give each task one prediction. Scores fall with time, so that no earlier prediction needs changing."""
    now, new = time.time(), []
    for place, (task, suggestion) in enumerate(tasks):
        score = 1 - (now - place / 10_000) / _END_OF_TIME
        fields = {"result": suggestion.result, "score": score, "model_version": title}
        if row := next((row for row in task.predictions if row.model_version == title), None):
            check()
            rewrite(studio, row, fields)
        else:
            new.append(fields | {"task": task.id})
    _add(studio, project_id, new)


def rewrite(studio: LabelStudio, row: Prediction, fields: dict[str, Any]) -> None:
    try:
        studio.request("PATCH", f"/api/predictions/{row.id}/", json=fields)
    except LabelStudioError as error:
        if error.status != 404:  # unless it has been deleted
            raise


def _add(studio: LabelStudio, project_id: int, rows: list[dict[str, Any]]) -> None:
    if not rows:
        return
    path = f"/api/projects/{project_id}/import/predictions"
    try:
        created = studio.request("POST", path, json=rows)["created"]
    except LabelStudioError as error:
        if error.status != 400:
            raise
        # One deleted task voids the whole import.
        alive = {task.id for task in open_tasks(studio, project_id, ids=[row["task"] for row in rows])}
        if len(alive) == len(rows):
            raise
        _add(studio, project_id, [row for row in rows if row["task"] in alive])
    else:
        if created < len(rows):
            raise LabelStudioError(f"Label Studio took only {created} of {len(rows)} ranked predictions")
