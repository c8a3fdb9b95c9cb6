"""Undoing what `connect` did to a Label Studio project. The backend need not be running."""

import json
from collections.abc import Iterator
from typing import Any

from ...model.errors import PyramidError
from . import review_tab
from .client import LabelStudio, check_address
from .connect import RECORD, TITLE, same_address, webhooks
from .messages import RANKED_SAMPLING

_DEFAULTS = {"sampling": "Sequential sampling"}  # Label Studio's, for a project that has no record of its own


def disconnect(studio: LabelStudio, project_id: int, backend_url: str) -> Iterator[str]:
    """Yields each change once it is made. No annotation or prediction is touched."""
    url, project = check_address(backend_url, "the backend's address"), studio.project(project_id)
    models = studio.request("GET", "/api/ml/", params={"project": project_id})
    ours = [
        m for m in models if m["title"] == TITLE or RECORD in (m["description"] or "") or same_address(m["url"], url)
    ]
    if models and not ours:
        raise PyramidError(f"project {project_id} has only the model at {models[0]['url']}: pass that as --backend-url")
    # If the model was deleted by hand, its webhook still shows that the project was connected.
    for model in ours or [{"description": "", "title": None}] * bool(webhooks(studio, project_id, url)):
        before = _DEFAULTS | _recorded(model["description"] or "")
        # The model goes last, as it holds the record: after a failure, the command can simply be run again.
        if project.sampling == RANKED_SAMPLING != before["sampling"]:
            studio.request("PATCH", f"/api/projects/{project_id}/", json={"sampling": before["sampling"]})
            yield f"Went back to {before['sampling']}"
        shown = {name: before[name] for name in ("show_collab_predictions", "model_version") if name in before}
        if shown and project.model_version == model["title"] != shown.get("model_version"):
            studio.request("PATCH", f"/api/projects/{project_id}/", json=shown)
            if shown.get("show_collab_predictions") and shown.get("model_version"):
                yield f"The editor shows the predictions {shown['model_version']!r} again"
    for address in {url, *(model["url"].rstrip("/") for model in ours)}:
        for hook in webhooks(studio, project_id, address):
            studio.request("DELETE", f"/api/webhooks/{hook['id']}/")
            yield f"Deleted the webhook to {hook['url']}"
    if review_tab.remove(studio, project_id):
        yield f"Deleted the tab {review_tab.TITLE!r}"
    for model in ours:
        studio.request("DELETE", f"/api/ml/{model['id']}")
        yield f"Deleted the model {model['title']!r} at {model['url']}"


def _recorded(description: str) -> dict[str, Any]:
    try:
        return dict(json.loads(description.partition(RECORD)[2].partition("\n")[0]))
    except (ValueError, TypeError):  # there is none, or someone has edited it
        return {}
