"""What is due, and who holds it. A job lost in Redis, or with its worker, is simply found due again."""

import time
import uuid
from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, or_, select, update
from sqlalchemy.orm import Session

from ..store.tables import JobRow, ProjectRow

LEASE_SECONDS = 30
FILL_AFTER = 30  # seconds, in which Label Studio begins to store the answer that is to be filled in
WORKER_DIED = "A worker died or stalled in the middle of a job, perhaps for want of memory; the job will be redone"
_REQUEUE_SECONDS = 10
_FIRST_RETRY_SECONDS = 10
_LONGEST_RETRY_SECONDS = 600


class Kind(StrEnum):
    SYNC = "sync"
    TRAIN = "train"
    RANK = "rank"
    FILL = "fill"


class LeaseLostError(Exception):
    """The job may have been given to another worker, so this one must not store its outcome."""


@dataclass(frozen=True)
class Lease:
    project: str
    kind: Kind
    token: str


def schedule(session: Session, project: str, kind: Kind, *, quiet: float = 0, at_most: float = 0) -> None:
    """Make a job due once `quiet` seconds pass with no further call, but `at_most` seconds after the first call."""
    job = session.get_one(JobRow, (project, kind))
    now = time.time()
    job.deadline = min(job.deadline or float("inf"), now + at_most)
    job.due_at = min(now + quiet, job.deadline)


def unschedule(session: Session, lease: Lease) -> None:
    """Say that the running job covers all that has been asked for so far."""
    job = held(session, lease)
    job.due_at = job.deadline = None


def due(session: Session, kinds: Collection[str] = tuple(Kind), *, unqueued: bool = False) -> list[tuple[str, Kind]]:
    """The jobs that could start now, longest waiting first. `unqueued` leaves out those just sent to Redis."""
    now = time.time()
    query = select(JobRow.project, JobRow.kind).where(_can_start(now), JobRow.kind.in_(kinds))
    if unqueued:
        query = query.where(JobRow.queued_until <= now)
    return [(project, Kind(kind)) for project, kind in session.execute(query.order_by(JobRow.due_at.nulls_first()))]


def mark_queued(session: Session, project: str, kind: Kind) -> bool:
    """Whether the caller is the one to send this job to Redis."""
    now = time.time()
    job = session.get(JobRow, (project, kind), with_for_update=True)
    if job is None or job.queued_until > now:
        return False
    job.queued_until = now + _REQUEUE_SECONDS
    return True


def claim(session: Session, project: str, kind: Kind) -> Lease | None:
    """Take a job, unless it is not due or the project has one running."""
    session.get(ProjectRow, project, with_for_update=True)
    now = time.time()
    this_job = JobRow.project == project, JobRow.kind == kind
    session.execute(update(JobRow).where(*this_job).values(queued_until=0))
    job = session.scalar(select(JobRow).where(*this_job, _can_start(now)))
    if job is None:
        return None
    if job.lease is not None:
        job.lease = None
        _back_off(session, job, WORKER_DIED)
        if job.failures > 1:  # the first time it is redone at once
            return None
    job.lease, job.lease_until = uuid.uuid4().hex, now + LEASE_SECONDS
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
    job.lease_until, job.progress = time.time() + LEASE_SECONDS, progress


def finish(session: Session, lease: Lease, message: str | None = None) -> None:
    job = _release(session, lease)
    job.failures, job.message = 0, message


def fail(session: Session, lease: Lease, message: str) -> None:
    _back_off(session, _release(session, lease), message)


def give_back(session: Session, lease: Lease) -> None:
    """Leave an unfinished job to the next worker."""
    _release(session, lease)
    schedule(session, lease.project, lease.kind)


def _back_off(session: Session, job: JobRow, message: str) -> None:
    """Try again later, waiting twice as long after each failure in a row."""
    wait = min(_FIRST_RETRY_SECONDS * 2**job.failures, _LONGEST_RETRY_SECONDS)
    job.failures, job.message = job.failures + 1, message
    schedule(session, job.project, Kind(job.kind), quiet=wait, at_most=wait)


def _release(session: Session, lease: Lease) -> JobRow:
    job = held(session, lease)
    job.lease, job.lease_until, job.progress = None, 0, None
    return job


def _can_start(now: float) -> ColumnElement[bool]:
    """Due, or dropped by a worker that died, in a project where nothing is running."""
    running = select(JobRow.project).where(JobRow.lease_until > now).correlate(None)
    return or_(JobRow.due_at <= now, JobRow.lease.is_not(None)) & JobRow.project.not_in(running)
