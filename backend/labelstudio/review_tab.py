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
    if ours and (ours[0]["data"].get("filters") or {}).get("items") != filters["items"]:
        body = {"project": project_id, "data": ours[0]["data"] | {"filters": filters}}  # with the lead's own columns
        studio.request("PATCH", f"/api/dm/views/{ours[0]['id']}/", json=body)
    if ours or not tasks:
        return int(ours[0]["id"]) if ours else None
    usual = {"hiddenColumns": _hidden_columns(studio, project_id)}
    if not tabs:  # the "Default" tab is only shown while there is no other, and the team would lose it
        _add(studio, project_id, usual | {"title": "Default"})
    return _add(studio, project_id, usual | {"title": TITLE, "filters": filters})


def remove(studio: LabelStudio, project_id: int) -> bool:
    """Returns whether there was one."""
    ours = list(filter(_is_ours, _tabs(studio, project_id)))
    for tab in ours:
        studio.request("DELETE", f"/api/dm/views/{tab['id']}/")
    return bool(ours)


def _tabs(studio: LabelStudio, project_id: int) -> list[Any]:
    return list(studio.request("GET", "/api/dm/views/", params={"project": project_id}))


def _hidden_columns(studio: LabelStudio, project_id: int) -> dict[str, list[str]]:
    """Those that a new tab hides when a person makes it."""
    columns = studio.request("GET", "/api/dm/columns/", params={"project": project_id})["columns"]
    names = (
        (".".join(filter(None, [each.get("parent"), each["id"]])), each.get("visibility_defaults") or {})
        for each in columns
    )
    hidden = [(f"tasks:{name}", view) for name, shown in names for view, is_shown in shown.items() if not is_shown]
    return {view: [name for name, its in hidden if its == view] for view in ("explore", "labeling")}


def _is_ours(tab: dict[str, Any]) -> bool:
    return (tab["data"] or {}).get("title") == TITLE


def _add(studio: LabelStudio, project_id: int, data: dict[str, Any]) -> int:
    return int(studio.request("POST", "/api/dm/views/", json={"project": project_id, "data": data})["id"])
