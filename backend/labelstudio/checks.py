"""The ways in which a Label Studio project fails to use a backend without saying so. Nothing here changes it."""

import html
import ipaddress
import json
from collections.abc import Iterator
from itertools import count, islice
from typing import Any

import httpx

from ...model import constants
from .client import LabelStudio, LabelStudioError
from .config import ConfigError, not_served, parse_config
from .connect import BLOCKED_CURE, basic_header, same_address, webhooks
from .files import UnreadableFileError, fetch_text, looks_like_path
from .messages import RANKED_SAMPLING, OpenTask, Project
from .object_tag import Config, ObjectTag, tags_in_task
from .options import Options, parse_options
from .stream import count_open
from .task_data import UnreadableTaskError

_TASKS_LOOKED_AT = 5
_CONNECT = "run `pyramid-ner connect`"
_DOTTED = "give it a name with a dot, or an IP address, and connect that"


class Notice(str):
    """A finding that is no fault, as the rest of the project works."""


def connected_projects(studio: LabelStudio) -> list[int]:
    numbers = []
    for page in count(1):
        answer = studio.request("GET", "/api/projects/", params={"page": page, "page_size": 100, "include": "id"})
        numbers += [project["id"] for project in answer["results"]]
        if not answer.get("next"):
            break
    return [number for number in sorted(numbers) if studio.request("GET", "/api/ml/", params={"project": number})]


def backend_webhooks(studio: LabelStudio, project_id: int) -> list[dict[str, Any]]:
    """For a sync, which does not know the backend's address: the webhooks to any backend."""
    hooks = studio.request("GET", "/api/webhooks/", params={"project": project_id})
    return [hook for hook in hooks if hook["url"].rstrip("/").endswith("/webhook")]


def webhook_trouble(studio: LabelStudio, project_id: int) -> str | None:
    active = [hook["is_active"] for hook in backend_webhooks(studio, project_id)]
    if not active or any(active):
        return None
    fault = "The webhook is off, as Label Studio may leave it after repeated failures"
    return f"{fault}, so annotations arrive a minute late: {_CONNECT}"


def check_project(
    studio: LabelStudio, project_id: int, backend_url: str, credentials: tuple[str, str] | None
) -> Iterator[str]:
    project = studio.project(project_id)
    try:
        yield from _check_tasks(studio, project, parse_config(project.label_config or ""))
        yield from map(Notice, not_served(project.label_config or ""))
    except ConfigError as error:
        yield f"nothing can be suggested, as {error}"
    backends = studio.request("GET", "/api/ml/", params={"project": project_id})  # this also tests each connection
    if not backends:
        blocked = _is_blocked(studio, project_id, backend_url)
        yield f"Label Studio cannot call {backend_url}; {BLOCKED_CURE}" if blocked else f"it has no model: {_CONNECT}"
        if not _can_have_webhook(backend_url):
            yield f"Label Studio makes no webhook for a host like that of {backend_url}: {_DOTTED}"
        return
    backend = next((each for each in backends if same_address(each["url"], backend_url)), backends[0])
    yield from _check_connection(studio, project_id, backend)
    yield from _check_webhook(studio, project_id, backend["url"].rstrip("/"), credentials)
    shown = studio.request("GET", f"/api/projects/{project_id}/")
    if not shown["show_collab_predictions"] or not project.model_version:
        yield f"live suggestions are off, so Label All Tasks never asks for any: {_CONNECT}"
    elif project.model_version != backend["title"]:
        yield f"it shows the stored predictions {project.model_version!r} instead of the backend's: {_CONNECT}"
    if shown.get("start_training_on_annotation_update"):
        yield (
            "each Submit asks for a training and a reading of the whole project, which is not needed: turn off "
            f"'Start model training on annotation submission' at {studio.url}/projects/{project_id}/settings/ml"
        )
    if project.sampling == RANKED_SAMPLING and project.model_version == backend["title"]:
        yield from _check_queue(studio, project_id, backend["title"])
    try:
        typed = backend.get("extra_params") or ""
        options = parse_options(typed if isinstance(typed, str) else json.dumps(typed))
    except ConfigError:  # the backend's refusal has been reported
        options = Options()
    if options.ranking and project.sampling != RANKED_SAMPLING:
        yield f'its {project.sampling} ignores the ranking of tasks: {_CONNECT}, or set "ranking": false'


def _check_queue(studio: LabelStudio, project_id: int, title: str) -> Iterator[str]:
    """While any ranked task is open, Label Studio serves no other. Locks cannot be read, but each user holds one."""
    ranked = count_open(studio, project_id, title)
    too_few = 0 < ranked < constants.LOW_QUEUE_TASKS and ranked < len(studio.request("GET", "/api/users/"))
    if too_few and (others := count_open(studio, project_id) - ranked):
        yield (
            f"only {ranked} of its ranked tasks are left, and while others have them open, an annotator is told "
            f"that there are no more tasks, though {others} more are open: run `serve` with a worker and a token, "
            "and press Start Training; or run `pyramid-ner disconnect`"
        )


def _check_connection(studio: LabelStudio, project_id: int, backend: dict[str, Any]) -> Iterator[str]:
    url, cause = backend["url"], " ".join(html.unescape(str(backend.get("error_message"))).split())[:300]
    if backend["state"] == "DI" and _is_blocked(studio, project_id, url):
        yield f"Label Studio cannot call {url}; {BLOCKED_CURE}"
    elif backend["state"] == "DI":
        cure = "start `pyramid-ner serve` where Label Studio can reach it, and have any proxy let /health through"
        yield f"Label Studio gets no answer from {url}, or is refused: {cure}"
    elif backend["state"] == "ER" and "401" in cause:
        yield f"the backend refuses Label Studio's credentials: {_CONNECT} with BASIC_AUTH_USER and BASIC_AUTH_PASS"
    elif backend["state"] == "ER":
        yield f"the backend refuses the project ({cause}): mend that at {studio.url}/projects/{project_id}/settings/ml"


def _check_webhook(
    studio: LabelStudio, project_id: int, url: str, credentials: tuple[str, str] | None
) -> Iterator[str]:
    hook = next(iter(webhooks(studio, project_id, url)), None)
    lost = "so no annotation reaches the backend at once"
    if hook is None and not _can_have_webhook(url):
        yield f"Label Studio makes no webhook for a host like that of {url}, {lost}: {_DOTTED}"
    elif hook is None:
        yield f"it has no webhook, {lost}: start Label Studio with SSRF_PROTECTION_ENABLED=false, then {_CONNECT}"
    elif not hook["is_active"]:
        yield f"its webhook is off, as Label Studio may leave it after repeated failures, {lost}: {_CONNECT}"
    elif not (hook["send_payload"] and hook["send_for_all_actions"]):
        yield f"its webhook leaves out events or their content, {lost}: {_CONNECT}"
    elif credentials and basic_header(credentials) not in hook["headers"].values():
        yield f"its webhook lacks the backend's credentials, {lost}: {_CONNECT}"


def _check_tasks(studio: LabelStudio, project: Project, config: Config) -> Iterator[str]:
    tasks = list(islice(next(studio.pages(OpenTask, project.id, []), []), _TASKS_LOOKED_AT))
    for listed in config if tasks else ():
        try:
            shown = [(tag, tag.read(task.data)) for task in tasks for tag in tags_in_task((listed,), task.data)]
            if fault := _fault_of_texts(studio, project, listed, shown):
                yield fault
        except (UnreadableFileError, UnreadableTaskError) as error:
            yield f"the text of its first task cannot be read; {error}"


def _fault_of_texts(
    studio: LabelStudio, project: Project, listed: ObjectTag, shown: list[tuple[ObjectTag, Any]]
) -> str | None:
    """`shown` has the tag as each task shows it, with its content there."""
    field, its_tag = listed.listed_field, f"the tag {listed.listed_name!r}"
    if not shown:
        return f"its first tasks have no list in the field {listed.repeaters[0].field!r}: name theirs in the Repeater"
    if not (contents := [content for _, content in shown if content is not None]):
        return f"its first tasks have no text in the field {field!r}: name their field in the value of {its_tag}"
    if not listed.is_url and all(isinstance(each, str) and looks_like_path(each) for each in contents):
        return f'its field {field!r} holds paths, and not texts: add valueType="url" to {its_tag}'
    listed.open(fetch_text(studio, project.id, contents[0]) if listed.is_url else contents[0])
    if not any(tag.labels for tag, _ in shown):
        fields = " or ".join(repr(control.field) for control in listed.controls)
        return f'its first tasks offer no labels in the field {fields}: list them as [{{"value": "Person"}}]'
    return None


def _is_blocked(studio: LabelStudio, project_id: int, url: str) -> bool:
    """Label Studio checks the address of a new model before anything is saved, and this one lacks a valid project."""
    try:
        studio.request("POST", "/api/ml/", json={"url": url, "project": 0})
    except LabelStudioError as error:
        return "reserved network address" in str(error)
    return False


def _can_have_webhook(url: str) -> bool:
    host = httpx.URL(url).host
    try:
        return host == "localhost" or "." in host or bool(ipaddress.ip_address(host))
    except ValueError:
        return False
