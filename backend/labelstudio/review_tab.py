"""Our tab in the Data Manager, which lists the tasks to review. No other tab is changed, and no task."""

from collections.abc import Sequence
from typing import Any

from .client import LabelStudio, condition

TITLE = "To review (pyramid-ner)"
_NO_TASK = 0


def show(studio: LabelStudio, project_id: int, known: int | None, tasks: Sequence[int]) -> int | None:
    """Make the tab list these tasks, and return its id. `known` is its id so far, as someone may have renamed it."""
    filters = {"conjunction": "or", "items": [condition("id", "equal", "Number", id_) for id_ in tasks or [_NO_TASK]]}
    tabs = _tabs(studio, project_id)
    ours = [tab for tab in tabs if tab["id"] == known] or [tab for tab in tabs if _is_ours(tab)]
    if ours:
        body = {"project": project_id, "data": ours[0]["data"] | {"filters": filters}}  # with the lead's own columns
        return int(studio.request("PATCH", f"/api/dm/views/{ours[0]['id']}/", json=body)["id"])
    if not tasks:
        return None
    if not tabs:  # the "Default" tab is only shown while there is no other, and the team would lose it
        _add(studio, project_id, {"title": "Default"})
    return _add(studio, project_id, {"title": TITLE, "filters": filters})


def remove(studio: LabelStudio, project_id: int) -> bool:
    """Returns whether there was one."""
    ours = list(filter(_is_ours, _tabs(studio, project_id)))
    for tab in ours:
        studio.request("DELETE", f"/api/dm/views/{tab['id']}/")
    return bool(ours)


def _tabs(studio: LabelStudio, project_id: int) -> list[Any]:
    return list(studio.request("GET", "/api/dm/views/", params={"project": project_id}))


def _is_ours(tab: dict[str, Any]) -> bool:
    return (tab["data"] or {}).get("title") == TITLE


def _add(studio: LabelStudio, project_id: int, data: dict[str, Any]) -> int:
    return int(studio.request("POST", "/api/dm/views/", json={"project": project_id, "data": data})["id"])
