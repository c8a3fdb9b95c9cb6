"""Fetching from Label Studio's API what its webhooks did not bring."""

import logging
import time
from collections import Counter
from contextlib import suppress

from ...backend.labelstudio import review_tab
from ...backend.labelstudio.checks import backend_webhooks, webhook_trouble
from ...backend.labelstudio.client import LabelStudio, LabelStudioError
from ...backend.labelstudio.config import on_offer, parse_config
from ...backend.labelstudio.files import UnreadableFileError, fetch_text, urls_in
from ...backend.labelstudio.messages import AnnotatedTask, Annotation, Project
from ...backend.projects import annotations, downloads, events, forgetting, jobs, review
from ...backend.projects.job_kinds import JobKind
from ...backend.settings import Settings
from ...backend.store import JobRow, ProjectRow, TaskRow, labelled_tasks, task_ids
from ...model import constants
from ...model.batches import batches
from ...model.cache import NO_TASK
from ...model.errors import first_line
from ..context import JobContext, JobFailedError, UnfinishedError

log = logging.getLogger(__name__)

_ROWS_IN_A_TRANSACTION = 200


def run(job: JobContext) -> str | None:
    """Bring the store up to date. Returns what is in the way, if anything is."""
    message, failure = _lacking(job.settings), None
    try:
        if not message:
            with job.label_studio() as (studio, remote):
                _read(job, studio, remote)
                troubles = [_fetch_files(job, studio), _keep_tab(job, studio)]
                with suppress(LabelStudioError):  # the token may lack the right to see webhooks
                    troubles.append(webhook_trouble(studio, remote.id))
                message = "; ".join(filter(None, troubles)) or None
    except (UnfinishedError, jobs.LeaseLostError):
        raise
    except Exception as error:
        failure = f"Could not fetch annotations: {first_line(error)}"
    forgetting.clear_deleted(job.settings, job.database, job.lease.project)
    downloads.clear(job.settings, job.database, job.lease.project)
    if failure and job.lease.kind is JobKind.SYNC:
        raise JobFailedError(failure)
    with job.write() as (session, project):
        row = session.get_one(JobRow, (project.key, JobKind.SYNC))
        if (failure or message) not in (None, row.message):
            log.warning("Project %s: %s", project.key, failure or message)
        if failure and not row.failures:  # before a training, which can go on with what is stored
            jobs.back_off(row, failure)
        elif not failure:
            row.failures, row.message = 0, message
    return message


def _lacking(settings: Settings) -> str | None:
    variables = {"LABEL_STUDIO_URL": settings.label_studio_url, "LABEL_STUDIO_API_KEY": settings.label_studio_api_key}
    unset = " and ".join(name for name, value in variables.items() if value is None)
    return f"Learning from webhooks only: set {unset} to fetch earlier or missed annotations" if unset else None


def _read(job: JobContext, studio: LabelStudio, remote: Project) -> None:
    """Fetch the tasks that have changed since the last sync, or all of them if a full sync is due."""
    key = job.lease.project
    with job.write() as (session, project):
        events.describe(project, remote, "sync")
        project.task_count = remote.task_number
        labels = on_offer(project.label_config)
        current, earlier = (annotations.store_offer(session, project, each) for each in (labels, project.synced_labels))
    started, last = time.time(), project.synced_at or 0
    since = last - constants.CLOCK_MARGIN_SECONDS if last else None
    if project.full_sync_due_at <= started:
        since = None
    if since and job.lease.kind == JobKind.TRAIN and not project.version and started < last + constants.SYNC_SECONDS:
        return  # or a fresh import would be fetched a second time, while people wait for the first model

    def offered(annotation: Annotation) -> str | None:
        """If the project changed after the annotation, the labels may have: the last sync's are the safe guess."""
        is_older = annotation.updated_at and annotation.updated_at.timestamp() < project.updated_at
        return (is_older and earlier) or current

    seen: set[int] = set()
    for page in studio.tasks(remote.id, since):
        seen.update(task.id for task in page)
        for tasks in batches(page, _rows, _ROWS_IN_A_TRANSACTION):
            _store(job, tasks, offered, started)
    if since is None:
        with job.database.read() as session:
            gone = task_ids(session, key, before=started) - seen
        for ids in batches(gone, lambda _: 1, _ROWS_IN_A_TRANSACTION):
            with job.bulk_write() as (session, locked):
                annotations.delete_tasks(session, locked, ids)
        with job.write() as (_, locked):
            events.take_from_queue(locked, set(project.queue) - seen)
        has_files = bool(project.curation.get("test_texts") or project.sources_revision)  # whose texts have no task
        job.settings.cache.release(key, lambda task: task not in seen and not (task == NO_TASK and has_files))

    with job.write() as (session, locked):
        locked.synced_at, locked.synced_labels = started, labels
        if since is None and locked.full_sync_due_at <= started:  # else another was asked for meanwhile
            locked.full_sync_due_at = started + constants.FULL_SYNC_SECONDS


def _fetch_files(job: JobContext, studio: LabelStudio) -> str | None:
    """Store the texts that annotated tasks only point to. Returns why some could not be fetched, if so."""
    project, faults = job.project(), Counter[str]()
    if on_offer(project.label_config) is None:
        return None
    tags = tuple(tag for tag in parse_config(project.label_config) if tag.is_url)
    with job.database.read() as session:
        tasks = labelled_tasks(session, project.key) if tags else ()
        urls = ((task.id, urls_in(tags, task.data) - task.files.keys()) for task in tasks)
        wanted = [(task, url) for task, missing in urls for url in missing]
    for task, url in wanted:
        try:
            text = fetch_text(studio, project.label_studio_id, url)
        except UnreadableFileError as error:
            faults[str(error)] += 1
            continue
        with job.bulk_write() as (session, locked):
            if not (row := session.get_one(TaskRow, (project.key, task))).deleted:
                row.files = {**(row.files or {}), url: text}
                annotations.mark_changed(session, locked, [task])
    return "; ".join(f"Could not fetch {count} tasks' files: {fault}" for fault, count in faults.items()) or None


def _keep_tab(job: JobContext, studio: LabelStudio) -> str | None:
    """Make the Data Manager's tab list the tasks that have findings. Returns why it could not, if so."""
    with job.database.read() as session:
        project = session.get_one(ProjectRow, job.lease.project)
        tasks = review.tasks_for_the_tab(session, project)
    if not (tasks or project.review_tab.get("tasks")):
        return None
    try:
        if not backend_webhooks(studio, project.label_studio_id):  # disconnected
            return None
        id_ = review_tab.show(studio, project.label_studio_id, project.review_tab.get("id"), tasks)
    except LabelStudioError as error:
        return f"Could not update the tab of tasks to review: {error}"
    with job.write() as (_, project):
        project.review_tab = {"id": id_, "tasks": len(tasks)}
    return None


def _rows(task: AnnotatedTask) -> int:
    """About what it costs to store, in rows of a few regions."""
    return 1 + sum(1 + len(annotation.result) // 10 for annotation in task.annotations)


def _store(job: JobContext, tasks: list[AnnotatedTask], offered: annotations.Offered, started: float) -> None:
    with job.bulk_write() as (session, project):
        annotations.mirror(session, project, tasks, offered, started)
        events.take_from_queue(project, {task.id for task in tasks if task.annotations})
