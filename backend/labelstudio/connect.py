"""Setting up a Label Studio project to use a running backend."""

import base64
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ...model.errors import PyramidError
from .client import LabelStudio, LabelStudioError, check_address
from .config import parse_config
from .messages import RANKED_SAMPLING
from .note import WEBHOOK_SWITCHES, Note, read_note, without_credentials, without_note

TITLE = "pyramid-ner"
BLOCKED_CURE = "it blocks local addresses: restart it with ML_BLOCK_LOCAL_IP=false SSRF_PROTECTION_ENABLED=false"


@dataclass(frozen=True)
class Change:
    done: str
    undo: str


def connect(
    studio: LabelStudio, project_id: int, backend_url: str, credentials: tuple[str, str] | None, ranked: bool = True
) -> Iterator[Change]:
    """Make whichever changes are still needed. Each is yielded once made, so a later failure hides none of them."""
    url = check_address(backend_url, "the backend's address")
    parse_config(studio.project(project_id).label_config or "")
    # Adding a backend makes Label Studio change these too, so they are read first.
    project_before = studio.request("GET", f"/api/projects/{project_id}/")
    hooks_before = webhooks(studio, project_id, url)

    backend, change = _backend(studio, project_before, url, credentials, hooks_before)
    yield from change
    if not read_note(backend["description"]) and (credentials or backend["auth_method"] == "NONE"):
        note = Note.of(project_before, had_model=True, hooks=hooks_before)
        save_model(studio, backend, credentials, description=f"{without_note(backend['description'])}\n{note}".strip())
    yield from _webhook(studio, project_id, url, credentials, hooks_before)
    yield from _live_suggestions(studio, project_before, backend["title"])
    if ranked:
        yield from _sampling(studio, project_before)


def _backend(
    studio: LabelStudio, project: dict[str, Any], url: str, credentials: tuple[str, str] | None, hooks: list[Any]
) -> tuple[dict[str, Any], list[Change]]:
    project_id = project["id"]
    page = f"{studio.url}/projects/{project_id}/settings/ml"
    wanted = _access(project_id, url, credentials)
    existing = studio.request("GET", "/api/ml/", params={"project": project_id})  # this also tests each connection
    if other := next((backend for backend in existing if not same_address(backend["url"], url)), None):
        raise PyramidError(
            f"project {project_id} already has the model {other['title']!r} at {other['url']}, and Label Studio uses "
            f"only one: delete it at {page}, or pass that address as --backend-url"
        )
    if not existing:
        note = Note.of(project, had_model=False, hooks=hooks)
        backend = _save_backend(studio, "POST", "/api/ml/", wanted | {"title": TITLE, "description": str(note)})
        return backend, [Change(f"Added the model {TITLE!r} at {url}", f"delete it at {page}")]
    backend = existing[0]
    works = backend["state"] in ("CO", "TR", "PR")  # connected, training or predicting
    sent = [value for hook in hooks for name, value in hook["headers"].items() if name.lower() == "authorization"]
    if works and (basic_header(credentials) in sent if credentials else sent or backend["auth_method"] == "NONE"):
        return backend, []
    # Saving makes Label Studio try the credentials, so that wrong or missing ones never reach the webhook.
    save_model(studio, backend, credentials)
    if works and all(backend[name] == wanted[name] for name in wanted.keys() & {"auth_method", "basic_auth_user"}):
        return backend, []
    return backend, [Change(f"Gave the model {backend['title']!r} the current credentials", f"edit it at {page}")]


def _access(project_id: int, url: str, credentials: tuple[str, str] | None) -> dict[str, Any]:
    """The fields that Label Studio wants whenever a model is saved."""
    fields = {"project": project_id, "url": url, "auth_method": "BASIC_AUTH" if credentials else "NONE"}
    return fields | ({"basic_auth_user": credentials[0], "basic_auth_pass": credentials[1]} if credentials else {})


def save_model(studio: LabelStudio, model: dict[str, Any], credentials: tuple[str, str] | None, **fields: Any) -> None:
    """Label Studio tries the fields on the backend first, which would take missing extra params for none."""
    kept = _access(model["project"], model["url"], credentials) | {"extra_params": model["extra_params"]}
    _save_backend(studio, "PATCH", f"/api/ml/{model['id']}", kept | fields)


def _save_backend(studio: LabelStudio, method: str, path: str, fields: dict[str, Any]) -> dict[str, Any]:
    try:
        return studio.request(method, path, json=fields)
    except LabelStudioError as error:
        if "reserved network address" in str(error):
            cure = BLOCKED_CURE
        elif "health check failed" in str(error):
            cure = "start `pyramid-ner serve`, or give --backend-url the address at which Label Studio can reach it"
        elif "401 Client Error" in str(error):
            cure = "set BASIC_AUTH_USER and BASIC_AUTH_PASS to the values that `pyramid-ner serve` was started with"
        else:
            raise
        raise LabelStudioError(f"Label Studio cannot use the backend at {fields['url']}; {cure}") from None


def webhooks(studio: LabelStudio, project_id: int, url: str) -> list[dict[str, Any]]:
    hooks = studio.request("GET", "/api/webhooks/", params={"project": project_id})
    return [hook for hook in hooks if same_address(hook["url"], f"{url}/webhook")]


def _webhook(
    studio: LabelStudio, project_id: int, url: str, credentials: tuple[str, str] | None, before: list[dict[str, Any]]
) -> Iterator[Change]:
    """Label Studio's own webhook for a backend carries no credentials, and is silently left out for some addresses."""
    page = f"{studio.url}/projects/{project_id}/settings/webhooks"
    hook = next(iter(webhooks(studio, project_id, url)), {})
    wanted: dict[str, Any] = dict.fromkeys(WEBHOOK_SWITCHES, True)
    if credentials:
        wanted["headers"] = without_credentials(hook.get("headers", {})) | {"Authorization": basic_header(credentials)}
    wrong = [name for name in wanted if hook.get(name) != wanted[name]]
    if not hook:
        try:
            studio.request("POST", "/api/webhooks/", json=wanted | {"project": project_id, "url": f"{url}/webhook"})
        except LabelStudioError as error:
            if error.status not in (400, 403):
                raise
            raise LabelStudioError(
                f"{error} (a webhook needs localhost, an IP address or a host name with a dot, "
                "and SSRF_PROTECTION_ENABLED=false if that is a local one)"
            ) from None
    elif wrong:
        studio.request("PATCH", f"/api/webhooks/{hook['id']}/", json=wanted)
    if not before:
        carrying = ", carrying the credentials" if credentials else ""
        yield Change(f"Added a webhook to {url}/webhook{carrying}", f"delete it at {page}")
    elif wrong:
        header = "its earlier Authorization header, if any"
        earlier = ", ".join(header if name == "headers" else f"{name}=false" for name in wrong)
        yield Change(f"Changed {', '.join(wrong)} of the webhook to {hook['url']}", f"give it {earlier} at {page}")


def _live_suggestions(studio: LabelStudio, before: dict[str, Any], title: str) -> Iterator[Change]:
    """Suggestions are live only while the project's model version is the backend's title."""
    if before["show_collab_predictions"] and before["model_version"] == title:
        return
    wanted = {"show_collab_predictions": True, "model_version": title}
    studio.request("PATCH", f"/api/projects/{before['id']}/", json=wanted)
    was_on = before["show_collab_predictions"] and before["model_version"]
    undo = f"select {before['model_version']!r} again" if was_on else "turn off 'Use predictions to prelabel tasks'"
    page = f"{studio.url}/projects/{before['id']}/settings/annotation"
    done = f"Turned on live suggestions from {title!r}"
    if was_on and before.get("total_predictions_number"):
        done += f". The predictions {was_on!r} are still stored. The editor now shows ours, which take them in"
        undo = f"run `pyramid-ner disconnect`, or {undo}"
    yield Change(done, f"{undo} at {page}")


def _sampling(studio: LabelStudio, before: dict[str, Any]) -> Iterator[Change]:
    """A server that refuses this is left alone. Suggestions go on, and `status` says that our order is not in use.

    Label Studio Community shows this sampling greyed out, with nothing selected. Saving that page keeps it.
    """
    if before["sampling"] == RANKED_SAMPLING:
        return
    try:
        after = studio.request("PATCH", f"/api/projects/{before['id']}/", json={"sampling": RANKED_SAMPLING})
    except LabelStudioError as error:
        if error.status not in (400, 402, 403):
            raise
        return
    if after["sampling"] == RANKED_SAMPLING:
        undo = f"select {before['sampling']!r} at {studio.url}/projects/{before['id']}/settings"
        yield Change(f"Put the most useful tasks first, with {RANKED_SAMPLING!r}", undo)


def basic_header(credentials: tuple[str, str]) -> str:
    return "Basic " + base64.b64encode(":".join(credentials).encode()).decode()


def same_address(one: str, other: str) -> bool:
    return len({url.rstrip("/").replace("//localhost:", "//127.0.0.1:") for url in (one, other)}) == 1
