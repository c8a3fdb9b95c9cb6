"""Our tab in the Data Manager, which lists the tasks to review. No other tab is changed, and no task."""

from collections.abc import Sequence
from typing import Any

from .client import LabelStudio, condition

TITLE = "To review (pyramid-ner)"


def show(studio: LabelStudio, project_id: int, known: int | None, tasks: Sequence[int]) -> int | None:
    """Make the tab list these tasks, and return its id. `known` is its id so far, as someone may have renamed it."""
    tabs = _tabs(studio, project_id)
    ours = [tab for tab in tabs if tab["id"] == known] or [tab for tab in tabs if _is_ours(tab)]
    if not (ours or tasks):
        return None
    if not ours:
        usual = {"hiddenColumns": _hidden_columns(studio, project_id)}
        if not tabs:  # the "Default" tab is only shown while there is no other, and the team would lose it
            _add(studio, project_id, usual | {"title": "Default"})
        ours = [_add(studio, project_id, usual | {"title": TITLE})]
    tab = ours[0]
    items = [condition("id", "equal", "Number", id_) for id_ in (*tasks, _mark(tab))]
    if _filters(tab) != items:
        data = tab["data"] | {"filters": {"conjunction": "or", "items": items}}  # with the lead's own columns
        studio.request("PATCH", f"/api/dm/views/{tab['id']}/", json={"project": project_id, "data": data})
    return int(tab["id"])


def remove(studio: LabelStudio, project_id: int) -> list[str]:
    """Returns the titles of those that there were."""
    ours = list(filter(_is_ours, _tabs(studio, project_id)))
    for tab in ours:
        studio.request("DELETE", f"/api/dm/views/{tab['id']}/")
    return [tab["data"].get("title") for tab in ours]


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
    return (tab["data"] or {}).get("title") == TITLE or any(each.get("value") == _mark(tab) for each in _filters(tab))


def _mark(tab: dict[str, Any]) -> int:
    """An id that no task has. In the filter it tells our tab under any title, and tells it from someone's copy."""
    return -int(tab["id"])


def _filters(tab: dict[str, Any]) -> list[dict[str, Any]]:
    return ((tab["data"] or {}).get("filters") or {}).get("items") or []


def _add(studio: LabelStudio, project_id: int, data: dict[str, Any]) -> dict[str, Any]:
    return studio.request("POST", "/api/dm/views/", json={"project": project_id, "data": data})
