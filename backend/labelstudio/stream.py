"""The *label stream*, which Label All Tasks opens: its open tasks, and the predictions by which it is ordered.

"Uncertainty sampling" serves the lowest score first, among predictions that bear the project's model version. While
suggestions are live, that is the backend's title. Nothing here deletes a prediction: Submit would then fail for good
for anyone who has it open.

On SQLite, Label Studio may give one task to two annotators who ask at the same instant.
"""

import json
import math
import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from .client import LabelStudio, LabelStudioError, condition
from .messages import RANKED_SAMPLING, OpenTask, Prediction, Project, is_our_name, is_ours
from .results import Suggestion

_IDS_IN_A_QUERY = 100
_PLACES = 1000  # a score is a place in the queue over this, as the Data Manager shows three decimals
# Any score under the title would be shown as a confidence, and SQLite serves a missing one first.
_UNPLACED: dict[str, Any] = {"score": None, "model_version": "not in the queue"}
# Under another name it has no place in the queue, and the label stream asks anew if the project is connected again.
_WITHDRAWN: dict[str, Any] = {"result": [], "score": None, "model_version": "disconnected"}
_OPEN = [condition(column, "equal", "Number", 0) for column in ("total_annotations", "cancelled_annotations")]


def open_tasks(
    studio: LabelStudio, project_id: int, *, after: int = 0, ids: Sequence[int] | None = None
) -> Iterator[OpenTask]:
    """Those that nobody has annotated or skipped, by id."""
    groups = [None] if ids is None else [ids[at : at + _IDS_IN_A_QUERY] for at in range(0, len(ids), _IDS_IN_A_QUERY)]
    for group in groups:
        yield from chain.from_iterable(studio.pages(OpenTask, project_id, _OPEN, after=after, ids=group))


def unannotated_tasks(
    studio: LabelStudio, project_id: int, field: str, words: Sequence[str], after: int, size: int
) -> Iterator[OpenTask]:
    """Open or skipped, and with any of the words in a field of their data, if words are given."""
    having = [condition(f"data.{field}", "regex", "String", "|".join(map(re.escape, words)))] if words else []
    return chain.from_iterable(studio.pages(OpenTask, project_id, [_OPEN[0], *having], after=after, size=size))


def spread_out(studio: LabelStudio, project_id: int, places: int, size: int) -> Iterator[OpenTask]:
    """So many open tasks from each of so many places in their list, evenly apart."""
    pages = math.ceil(count_open(studio, project_id) / size)
    for number in sorted({int((place + 0.5) * pages / places) for place in range(places if pages else 0)}):
        yield from studio.page(OpenTask, project_id, {"filters": _all_of(_OPEN)}, size, number + 1)[0]


def predicted_tasks(studio: LabelStudio, project_id: int, after: int = 0) -> Iterator[OpenTask]:
    """The open tasks that have a prediction of anyone's."""
    filters = [*_OPEN, condition("total_predictions", "greater", "Number", 0)]
    return chain.from_iterable(studio.pages(OpenTask, project_id, filters, after=after))


def count_open(studio: LabelStudio, project_id: int, ranked_as: str | None = None) -> int:
    """All open tasks, or those that have a prediction with this model version."""
    ranked = [condition("predictions_model_versions", "contains", "List", [ranked_as])] if ranked_as else []
    return count_tasks(studio, project_id, [*_OPEN, *ranked])


def count_tasks(studio: LabelStudio, project_id: int, filters: Sequence[Any] = ()) -> int:
    query = json.dumps({"filters": _all_of(list(filters))})
    params = {"project": project_id, "query": query, "page_size": 1, "include": "id", "review": "true"}
    return int(studio.request("GET", "/api/tasks/", params=params)["total"])


def our_row(task: OpenTask, title: str) -> Prediction | None:
    """The one that has, or had, a place in the queue."""
    names = title, _UNPLACED["model_version"]
    return next((row for name in names for row in task.predictions if row.model_version == name), None)


def our_rows(task: OpenTask, titles: Container[str]) -> list[Prediction]:
    """Those for the queue, and those that Label Studio asked us for. Others may use the same names as we do."""
    rows = []
    for row in task.predictions:
        name, result = row.model_version or "", row.result if isinstance(row.result, list) else []
        is_of_the_queue = name in titles or name == _UNPLACED["model_version"]
        if (is_of_the_queue and not result) or ((is_of_the_queue or is_our_name(name)) and is_ours(name, result)):
            rows.append(row)
    return rows


def our_titles(studio: LabelStudio, project_id: int) -> set[str]:
    """Of the project's backends that name their versions as we do."""
    backends = studio.request("GET", "/api/ml/", params={"project": project_id})
    return {each["title"] for each in backends if is_our_name(each["model_version"] or "")}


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
        if task.id not in placed and (row := our_row(task, title)) and row.model_version == title:
            check()
            rewrite(studio, row, _UNPLACED)


def renew(studio: LabelStudio, rows: Iterable[Prediction], suggestion: Suggestion) -> bool:
    """Make the rows show this, under the names and places that they have. Returns whether any showed something else."""
    stale = [row for row in rows if row.result != suggestion.shown]
    for row in stale:
        rewrite(studio, row, {"result": suggestion.shown, "model_version": row.model_version})
    return bool(stale)


def withdraw(studio: LabelStudio, tasks: Iterable[OpenTask], titles: Container[str]) -> int:
    """Empty our predictions of these tasks. Returns how many tasks had any."""
    count = 0
    for task in tasks:
        if rows := our_rows(task, titles):
            count += 1
            for row in rows:
                rewrite(studio, row, _WITHDRAWN)
    return count


def withdraw_if_disconnected(studio: LabelStudio, before: Project, ids: Sequence[int], titles: Container[str]) -> None:
    """For a job that has written to these tasks: `disconnect` may have emptied them while it was at work."""
    now = studio.project(before.id) if ids else before
    if now.model_version != before.model_version or before.sampling == RANKED_SAMPLING != now.sampling:
        withdraw(studio, open_tasks(studio, before.id, ids=ids), titles)


def rewrite(studio: LabelStudio, row: Prediction, fields: dict[str, Any]) -> None:
    """The task is named too, as a server that validates predictions refuses a result without it."""
    try:
        studio.request("PATCH", f"/api/predictions/{row.id}/", json=fields | {"task": row.task})
    except LabelStudioError as error:
        if error.status != 404:  # unless it has been deleted
            raise


def _add(studio: LabelStudio, project_id: int, fields: dict[str, Any]) -> None:
    try:
        studio.request("POST", "/api/predictions/", json=fields)
    except LabelStudioError as error:
        if error.status != 400 or any(open_tasks(studio, project_id, ids=[fields["task"]])):  # unless it was deleted
            raise


def _all_of(conditions: list[Any]) -> dict[str, Any]:
    return {"conjunction": "and", "items": conditions}
