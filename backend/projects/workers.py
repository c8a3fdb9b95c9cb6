"""Which workers are alive."""

import time
from contextlib import suppress

from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from ..store import Database, WorkerRow, queries
from .job_kinds import JobKind

HEARTBEAT_SECONDS = 5
_DEAD_AFTER_SECONDS = 30
_START_SECONDS = 300  # at the lowest priority on a busy machine, loading torch takes minutes
_STARTING = "starting"  # in place of a worker's name


def report(session: Session, name: str, jobs: str) -> None:
    queries.delete_workers(session, time.time() - _DEAD_AFTER_SECONDS)
    session.merge(WorkerRow(name=name, jobs=jobs, seen_at=time.time()))
    if starting := session.get(WorkerRow, _STARTING):
        starting.jobs = ",".join(kind for kind in starting.jobs.split(",") if kind not in jobs.split(","))


def announce(database: Database, jobs: str) -> None:
    """Say that workers for these jobs are starting, as they take a while to report."""
    with suppress(DBAPIError), database.write() as session:  # `serve` also starts on a database that is read-only
        session.merge(WorkerRow(name=_STARTING, jobs=jobs, seen_at=time.time() + _START_SECONDS))


def alive(session: Session) -> list[WorkerRow]:
    return [worker for worker in _seen(session) if worker.name != _STARTING]


def kinds_taken(session: Session) -> set[str]:
    return {kind for worker in _seen(session) for kind in worker.jobs.split(",") if kind}


def _seen(session: Session) -> list[WorkerRow]:
    return queries.workers_seen(session, time.time() - _DEAD_AFTER_SECONDS)


def trouble(session: Session) -> str | None:
    """A message that names the kinds of job that no living worker takes, if any."""
    if not (taken := kinds_taken(session)):
        return "No worker is alive, so nothing is trained: start `pyramid-ner worker`, or `serve` with at least one"
    if missing := ",".join(kind for kind in JobKind if kind not in taken):
        return f"No worker takes {missing.replace(',', ', ')} jobs: start `pyramid-ner worker --jobs {missing}`"
    return None
