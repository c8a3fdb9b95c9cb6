"""A job's life in the database: due, leased to a worker, then finished or failed.

A job that is lost in Redis, or with its worker, is simply found due again.
"""

import math
import time
import uuid
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sqlalchemy.orm import Session

from ...model import constants
from ..store import JobRow, ProjectRow, queries
from .job_kinds import JobKind

WORKER_DIED = "A worker died or stalled in the middle of a job, perhaps for want of memory; the job will be redone"


class LeaseLostError(Exception):
    """The job may have been given to another worker, so this one must not store its outcome."""


@dataclass(frozen=True)
class Lease:
    """A worker's right to run a job, until it stops renewing it. Each write checks its token (a fencing token)."""

    project: str
    kind: JobKind
    token: str


def make_due(job: JobRow, after: float = 0, at_most: float | None = None) -> None:
    """Make a job due `after` so many seconds. Further calls put it off, up to `at_most` seconds from the first.

    A job that is waiting after a failure keeps its time.
    """
    now = time.time()
    if job.failures and job.due_at:
        return
    job.deadline = min(job.deadline or math.inf, now + (at_most or after))
    job.due_at = min(now + after, job.deadline)


def retry_now(job: JobRow) -> None:
    """Make a job due even if it is waiting after a failure, as someone may have mended the cause."""
    job.due_at = job.deadline = min(job.due_at or math.inf, time.time())


def no_longer_due(session: Session, lease: Lease) -> None:
    """Say that the running job covers all that has been asked for so far."""
    job = held(session, lease)
    job.due_at = job.deadline = None


def due(session: Session, kinds: Collection[str] = tuple(JobKind)) -> list[tuple[str, JobKind]]:
    """The jobs that could start now, longest waiting first: due or left by a dead worker, and in a free lane."""
    now = time.time()
    rows = queries.job_rows(session, (JobRow.due_at <= now) | JobRow.lease.is_not(None), JobRow.kind.in_(JobKind))
    busy = {(row.project, JobKind(row.kind).lane) for row in rows if row.lease_until > now}
    waiting = ((row.project, JobKind(row.kind)) for row in rows if row.kind in kinds)
    return [(project, kind) for project, kind in waiting if (project, kind.lane) not in busy]


def claim(session: Session, project: str, kind: JobKind) -> Lease | None:
    """Take a job, if it can start."""
    session.get(ProjectRow, project, with_for_update=True)
    if (project, kind) not in due(session):
        return None
    job = session.get_one(JobRow, (project, kind))
    if job.lease is not None:
        job.lease = None
        back_off(job, WORKER_DIED)
        if job.failures > 1:  # the first time it is redone at once
            return None
    job.lease, job.lease_until = uuid.uuid4().hex, time.time() + constants.LEASE_SECONDS
    job.due_at = job.deadline = None
    return Lease(project, kind, job.lease)


def held(session: Session, lease: Lease) -> JobRow:
    """The job, if the lease on it still holds. The project stays locked until the transaction ends."""
    session.get(ProjectRow, lease.project, with_for_update=True)
    job = session.get(JobRow, (lease.project, lease.kind))
    if job is None or job.lease != lease.token or job.lease_until <= time.time():
        raise LeaseLostError
    return job


def renew(session: Session, lease: Lease, progress: dict[str, Any] | None = None) -> None:
    job = held(session, lease)
    job.lease_until, job.progress = time.time() + constants.LEASE_SECONDS, progress


def finish(session: Session, lease: Lease, message: str | None = None) -> None:
    job = _release(session, lease)
    job.failures, job.message = 0, message


def fail(session: Session, lease: Lease, message: str) -> None:
    back_off(_release(session, lease), message)


def give_back(session: Session, lease: Lease, after: float) -> None:
    """Leave an unfinished job to the next worker."""
    make_due(_release(session, lease), after)


def start_over(job: JobRow) -> None:
    """Take the lease from a job that is running, so that it stores nothing, and make it due again."""
    if job.lease:
        job.lease, job.lease_until, job.progress = None, 0, None
        retry_now(job)


def back_off(job: JobRow, message: str) -> None:
    """Try again later, waiting twice as long after each failure in a row."""
    shortest, longest = constants.RETRY_SECONDS
    job.due_at = job.deadline = time.time() + min(shortest * 2 ** min(job.failures, 30), longest)
    job.failures, job.message = job.failures + 1, message


def _release(session: Session, lease: Lease) -> JobRow:
    job = held(session, lease)
    job.lease, job.lease_until, job.progress = None, 0, None
    return job
