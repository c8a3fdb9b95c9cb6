"""Undoing what `connect` did to a Label Studio project. The backend need not be running."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ...model.errors import PyramidError
from . import review_tab, stream
from .checks import Notice
from .client import LabelStudio, LabelStudioError, check_address
from .connect import TITLE, same_address, save_model, webhooks
from .messages import RANKED_SAMPLING, Project
from .note import WEBHOOK_SWITCHES, Note, read_note, without_credentials, without_note


def disconnect(
    studio: LabelStudio, project_id: int, backend_url: str, credentials: tuple[str, str] | None = None
) -> Iterator[str]:
    """Yields each change once it is made. No annotation is touched, and no prediction but ours.

    The model goes last, as it holds the note: after a failure, the command can simply be run again.
    """
    url, project = check_address(backend_url, "the backend's address"), studio.project(project_id)
    models = studio.request("GET", "/api/ml/", params={"project": project_id})
    ours = (m for m in models if m["title"] == TITLE or read_note(m["description"]) or same_address(m["url"], url))
    model = next(ours, None)
    if models and not model:
        raise PyramidError(f"project {project_id} has only the model at {models[0]['url']}: pass that as --backend-url")
    before, title = _before(model), model["title"] if model else TITLE
    hooks = webhooks(studio, project_id, model["url"].rstrip("/") if model else url)
    if model or hooks:  # if the model was deleted by hand, its webhook still shows that the project was connected
        yield from _settings(studio, project, title, before)
    if count := stream.withdraw(studio, stream.predicted_tasks(studio, project_id), {title, TITLE}):
        yield f"Emptied our predictions of {count:,} open tasks"
    yield from _webhooks(studio, hooks, before)
    for tab in review_tab.remove(studio, project_id):
        yield f"Deleted the tab {tab!r}"
    if model and before.had_model:
        if read_note(model["description"]):
            with suppress(LabelStudioError):  # Label Studio saves a model only while its backend answers
                save_model(studio, model, credentials, description=without_note(model["description"]))
        page = f"{studio.url}/projects/{project_id}/settings/ml"
        yield Notice(f"Kept the model {title!r}, which `connect` did not add. To end suggestions, delete it at {page}")
    elif model:
        studio.request("DELETE", f"/api/ml/{model['id']}")
        typed = model["extra_params"]
        params = f", whose extra params were {typed if isinstance(typed, str) else json.dumps(typed)}" if typed else ""
        yield f"Deleted the model {title!r} at {model['url']}{params}"


def _before(model: dict[str, Any] | None) -> Note:
    """Without a note, nothing shows that `connect` added the model."""
    if model is None:
        return Note()
    note = read_note(model["description"]) or Note(had_model=True, had_webhook=True)
    if note.had_model is None:  # Label Studio selects a model when it is added, and `connect` has only one title
        note.had_model = note.had_webhook = model["title"] != TITLE or note.model_version == TITLE
    return note


def _settings(studio: LabelStudio, project: Project, title: str, before: Note) -> Iterator[str]:
    if project.sampling == RANKED_SAMPLING != before.sampling:
        studio.request("PATCH", f"/api/projects/{project.id}/", json={"sampling": before.sampling})
        yield f"Went back to {before.sampling}"
    if before.show_collab_predictions is not None and project.model_version == title != before.model_version:
        shown = {"show_collab_predictions": before.show_collab_predictions, "model_version": before.model_version or ""}
        studio.request("PATCH", f"/api/projects/{project.id}/", json=shown)
        if all(shown.values()):
            yield f"The editor shows the predictions {before.model_version!r} again"
        else:
            yield "Turned off live suggestions"


def _webhooks(studio: LabelStudio, hooks: list[dict[str, Any]], before: Note) -> Iterator[str]:
    if not before.had_webhook:
        for hook in hooks:
            studio.request("DELETE", f"/api/webhooks/{hook['id']}/")
            yield f"Deleted the webhook to {hook['url']}"
    elif hooks:
        hook = hooks[0]  # the one that `connect` mends
        earlier: dict[str, Any] = {name: False for name in WEBHOOK_SWITCHES if name in before.switched_off}
        if before.lacked_credentials:
            earlier["headers"] = without_credentials(hook["headers"])
        if changed := [name for name in earlier if hook[name] != earlier[name]]:
            studio.request("PATCH", f"/api/webhooks/{hook['id']}/", json=earlier)
            yield f"Put back {', '.join(changed)} of the webhook to {hook['url']}"
