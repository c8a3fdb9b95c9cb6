"""Reading from Label Studio's API what its webhooks did not bring."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.orm import Session

from ..backend.labelstudio.client import LabelStudio, LabelStudioError
from ..backend.labelstudio.messages import AnnotatedTask
from ..backend.store import annotations, jobs, projects
from ..backend.store.jobs import Kind
from ..backend.store.tables import JobRow, ProjectRow
from ..model.batches import batches
from ..model.errors import first_line
from .job import Job, StoppedError

log = logging.getLogger(__name__)

_EVERY_SECONDS = 60
_FULL_EVERY_SECONDS = 15 * 60  # only a full read shows deleted tasks and labels renamed in bulk
_CLOCK_MARGIN_SECONDS = 120
_ROWS_IN_A_TRANSACTION = 200
_OFF = (
    "Learning from webhooks only: set LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY to fetch earlier or missed annotations"
)


def sync(job: Job) -> str | None:
    """Bring the store up to date, and plan the next sync. Returns what is in the way, if anything is."""
    message = None
    if job.settings.label_studio is None:
        message = _OFF
    else:
        try:
            with LabelStudio(*job.settings.label_studio) as studio:
                _read(job, studio)
        except (StoppedError, jobs.LeaseLostError):
            raise
        except Exception as error:  # whatever it is, training can go on with what is stored
            message = f"Could not fetch annotations: {first_line(error)}"
    with job.write() as (session, project):
        row = session.get_one(JobRow, (project.key, Kind.SYNC))
        if message and message != row.message:
            log.warning("Project %s: %s", project.key, message)
        row.message = message
        if job.settings.label_studio and row.due_at is None:
            jobs.schedule(session, project.key, Kind.SYNC, quiet=_EVERY_SECONDS, at_most=_EVERY_SECONDS)
    return message


def _read(job: Job, studio: LabelStudio) -> None:
    key = job.lease.project
    with job.database.read() as session:
        project_id = session.get_one(ProjectRow, key).label_studio_id
    remote = studio.project(project_id)
    if remote.key != key:
        raise LabelStudioError(f"project {project_id} at {studio.url} is another project with the same id")
    with job.write() as (session, project):
        projects.describe(session, project, remote)
    started = time.time()
    since = project.synced_at - _CLOCK_MARGIN_SECONDS if project.synced_at else None
    if project.full_sync_due_at <= started:
        since = None

    seen: set[int] = set()
    for page in studio.tasks(project_id, since):
        seen.update(task.id for task in page)
        for tasks in batches(page, lambda task: 1 + len(task.annotations), _ROWS_IN_A_TRANSACTION):
            _store(job, tasks, started)
    if since is None:
        with job.database.read() as session:
            gone = annotations.task_ids(session, key, before=started) - seen
        for ids in batches(gone, lambda _: 1, _ROWS_IN_A_TRANSACTION):
            with _bulk_write(job) as (session, project):
                if annotations.delete_tasks(session, key, ids):
                    projects.data_changed(session, project)

    with job.write() as (session, project):
        project.synced_at = started
        if since is None and project.full_sync_due_at <= started:  # else another was asked for meanwhile
            project.full_sync_due_at = started + _FULL_EVERY_SECONDS


def _store(job: Job, tasks: list[AnnotatedTask], started: float) -> None:
    """An annotation that a task lacks was deleted, unless a webhook brought it after the reading began."""
    with _bulk_write(job) as (session, project):
        known = annotations.annotation_ids(session, project.key, [task.id for task in tasks], before=started)
        gone = known - {annotation.id for task in tasks for annotation in task.annotations}
        changed = annotations.save(session, project.key, tasks, existed_at=started)
        changed |= annotations.delete_annotations(session, project.key, gone)
        if changed:
            projects.data_changed(session, project)


@contextmanager
def _bulk_write(job: Job) -> Iterator[tuple[Session, ProjectRow]]:
    """A transaction followed by a pause as long, in which webhooks get the database."""
    job.check()
    began = time.monotonic()
    with job.write() as transaction:
        yield transaction
    time.sleep(time.monotonic() - began)
