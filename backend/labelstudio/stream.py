"""The label stream: its open tasks, and the predictions by which it is ordered.

"Uncertainty sampling" serves the lowest score first, among predictions that bear the project's model version. While
suggestions are live, that is the backend's title. Nothing here deletes a prediction: Submit would then fail for good
for anyone who has it open.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from .client import LabelStudio, LabelStudioError, condition
from .messages import OpenTask, Prediction, Project
from .results import Suggestion

_IDS_IN_A_QUERY = 100
_PLACES = 1000  # a score is a place in the queue over this, as the Data Manager shows three decimals
_UNPLACED = 1.0
_OPEN = [condition(column, "equal", "Number", 0) for column in ("total_annotations", "cancelled_annotations")]


def open_tasks(
    studio: LabelStudio, project_id: int, *, after: int = 0, ids: Sequence[int] | None = None
) -> Iterator[OpenTask]:
    """Those that nobody has annotated or skipped, by id."""
    groups = [None] if ids is None else [ids[at : at + _IDS_IN_A_QUERY] for at in range(0, len(ids), _IDS_IN_A_QUERY)]
    for group in groups:
        yield from chain.from_iterable(studio.pages(OpenTask, project_id, _OPEN, after=after, ids=group))


def count_open(studio: LabelStudio, project_id: int, ranked_as: str | None = None) -> int:
    """All open tasks, or those that have a prediction with this model version."""
    ranked = [condition("predictions_model_versions", "contains", "List", [ranked_as])] if ranked_as else []
    query = json.dumps({"filters": {"conjunction": "and", "items": [*_OPEN, *ranked]}})
    params = {"project": project_id, "query": query, "page_size": 1, "include": "id", "review": "true"}
    return int(studio.request("GET", "/api/tasks/", params=params)["total"])


def our_row(task: OpenTask, title: str) -> Prediction | None:
    return next((row for row in task.predictions if row.model_version == title), None)


def our_title(studio: LabelStudio, project: Project) -> str | None:
    """The project's model version, if it is the title of a backend that names its versions as we do."""
    for backend in studio.request("GET", "/api/ml/", params={"project": project.id}):
        if backend["title"] == project.model_version and re.fullmatch(
            r"v[0-9]+(-[0-9]+)?", backend["model_version"] or ""
        ):
            return project.model_version
    return None


def put_first(
    studio: LabelStudio,
    project_id: int,
    title: str,
    tasks: Sequence[tuple[OpenTask, Suggestion]],
    check: Callable[[], None],
    others: Iterable[OpenTask] = (),
) -> None:
    """Give each task one prediction, scored 0.001, 0.002 and so on. Any of the `others` that had a place loses it.

    They are added one by one, because Label Studio's import counts every task of the project again.
    """
    for place, (task, suggestion) in enumerate(tasks, 1):
        check()
        fields = {"result": suggestion.shown, "score": place / _PLACES, "model_version": title}
        if row := our_row(task, title):
            rewrite(studio, row, fields)
        else:
            _add(studio, project_id, fields | {"task": task.id})
    placed = {task.id for task, _ in tasks}
    for task in others:
        if task.id not in placed and (row := our_row(task, title)) and row.score != _UNPLACED:
            check()
            rewrite(studio, row, {"score": _UNPLACED})


def rewrite(studio: LabelStudio, row: Prediction, fields: dict[str, Any]) -> None:
    try:
        studio.request("PATCH", f"/api/predictions/{row.id}/", json=fields)
    except LabelStudioError as error:
        if error.status != 404:  # unless it has been deleted
            raise


def _add(studio: LabelStudio, project_id: int, fields: dict[str, Any]) -> None:
    try:
        studio.request("POST", "/api/predictions/", json=fields)
    except LabelStudioError as error:
        if error.status != 400 or any(open_tasks(studio, project_id, ids=[fields["task"]])):  # unless it was deleted
            raise
