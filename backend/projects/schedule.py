"""When a project's jobs are due: a retrain, a ranking, a review, or a sync with Label Studio."""

import time
from collections.abc import Container
from enum import StrEnum

from sqlalchemy.orm import Session

from ...model import constants
from ..labelstudio.options import parse_options
from ..store import JobRow, ProjectRow, ReviewRow, changed_task_ids, count_trainable, queries
from . import jobs, workers
from .job_kinds import JobKind


class Request(StrEnum):
    """How far the review has come that Start Training asked for."""

    ASKED = "asked"  # it waits for the sync before the training
    DUE = "due"
    RUNNING = "running"


def data_changed(session: Session, project: ProjectRow, annotated: int | None = None) -> None:
    """Say that suggestions may have changed, and that there is something new to learn."""
    project.revision += 1
    jobs.make_due(session, project.key, JobKind.REVIEW, constants.REVIEW_SECONDS)
    retrain_soon(session, project, annotated)


def retrain_soon(session: Session, project: ProjectRow, annotated: int | None = None) -> None:
    """Make a retrain due after a pause, if there is a model to improve or there are enough annotations for a first.

    `annotated` counts new and updated annotations, which wait until there are `retrain_every` of them. It is None for
    any other change, such as a deletion or a new label.
    """
    options = parse_options(project.options)
    project.changes += annotated or 0
    if project.pinned or (project.version and annotated and project.changes < options.retrain_every):
        return
    if (
        project.version
        or session.get_one(JobRow, (project.key, JobKind.TRAIN)).lease  # the first model is being trained
        or count_trainable(session, project.key, options.leave_out_annotators) >= constants.FIRST_MODEL_ANNOTATIONS
    ):
        jobs.make_due(session, project.key, JobKind.TRAIN, constants.QUIET_SECONDS, constants.LONGEST_WAIT_SECONDS)


def train_now(session: Session, project: ProjectRow) -> None:
    """For Start Training: fetch the whole project, train however few annotations it has, and review them."""
    project.full_sync_due_at, project.review_request = time.time(), Request.ASKED
    jobs.retry_now(session, project.key, JobKind.TRAIN)


def teach(session: Session, project: ProjectRow) -> None:
    """Train however few annotations there are, as sources or borrowed texts have something to teach."""
    if not project.pinned:
        jobs.make_due(session, project.key, JobKind.TRAIN)


def review_soon(session: Session, project: ProjectRow) -> None:
    """For a training that begins. A review costs several trainings, so after a few changes it can wait."""
    review = session.get(ReviewRow, project.key)
    if not parse_options(project.options).review_annotations or workers.nobody_reviews(session):
        project.review_request = None
    elif project.review_request == Request.ASKED:
        project.review_request = Request.DUE
        jobs.retry_now(session, project.key, JobKind.REVIEW)
    elif review is None:
        jobs.make_due(session, project.key, JobKind.REVIEW)
    elif review.revision != project.revision:
        many = max(constants.REVIEW_CHANGES, int(constants.REVIEW_GROWTH * count_trainable(session, project.key)))
        if len(changed_task_ids(session, project.key, review.revision, many)) == many:
            jobs.make_due(session, project.key, JobKind.REVIEW)


def texts_are_waiting(session: Session, project: ProjectRow) -> None:
    """A round had no room for all new texts: another follows at once, unless candidates keep being rejected."""
    latest = queries.versions_of(session, project.key, most=constants.REJECTIONS_TO_PAUSE)
    if any(row.decision != "rejected" for row in latest):
        jobs.make_due(session, project.key, JobKind.TRAIN)


def order_is_stale(session: Session, project: ProjectRow) -> None:
    if project.version or project.has_ranked:
        jobs.make_due(session, project.key, JobKind.RANK)


def renew_predictions(session: Session, project: ProjectRow, first: int = 1) -> None:
    """Have our predictions in Label Studio rewritten, from the task with this id on. 0 says that none is left."""
    session.get_one(JobRow, (project.key, JobKind.FILL)).seen = {"renewal_from": first}
    if first:
        jobs.make_due(session, project.key, JobKind.FILL)


def renewal_from(session: Session, project: ProjectRow) -> int:
    return session.get_one(JobRow, (project.key, JobKind.FILL)).seen.get("renewal_from", 0)


def tasks_taken(session: Session, project: ProjectRow, tasks: Container[int]) -> None:
    """Tasks that were served, annotated or deleted leave the queue. If few are left, it is filled again.

    Label Studio serves no other task while a ranked one is open, so the team must never hold all of those.
    """
    if len(queue := [task for task in project.queue if task not in tasks]) < len(project.queue):
        project.queue = queue
        if len(queue) < constants.LOW_QUEUE_TASKS:
            order_is_stale(session, project)


def retry_failed(session: Session, project: ProjectRow) -> None:
    """For when the cause may have been mended. A job that keeps killing its worker still waits."""
    for job in queries.job_rows(session, JobRow.project == project.key, JobRow.failures > 0):
        if job.lease is None and job.message != jobs.WORKER_DIED:
            jobs.retry_now(session, project.key, JobKind(job.kind))


def sync_in_full(session: Session, project: ProjectRow) -> None:
    project.full_sync_due_at = time.time()
    jobs.make_due(session, project.key, JobKind.SYNC)


def catch_up(session: Session) -> None:
    """For a worker that starts: fetch what happened while none ran, and retry what may have been mended since."""
    for project in queries.all_projects(session, lock=True):
        sync_in_full(session, project)
        retry_failed(session, project)
