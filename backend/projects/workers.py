"""Which workers are alive."""

import time

from sqlalchemy.orm import Session

from ..store import WorkerRow, queries
from .job_kinds import JobKind

HEARTBEAT_SECONDS = 5
_DEAD_AFTER_SECONDS = 30


def report(session: Session, name: str, jobs: str) -> None:
    queries.delete_workers(session, time.time() - _DEAD_AFTER_SECONDS)
    session.merge(WorkerRow(name=name, jobs=jobs, seen_at=time.time()))


def alive(session: Session) -> list[WorkerRow]:
    return queries.workers_seen(session, time.time() - _DEAD_AFTER_SECONDS)


def trouble(session: Session) -> str | None:
    """A message that names the kinds of job which the loop needs and no living worker takes, if any."""
    taken = {kind for worker in alive(session) for kind in worker.jobs.split(",")}
    if missing := [kind for kind in JobKind if kind not in taken and not kind.is_patient]:
        which = f"takes {', '.join(missing)} jobs" if taken else "is alive, so nothing is trained"
        return f"No worker {which}: start `pyramid-ner worker`, or `serve` with at least one, and read its log"
    return None


def nobody_reviews(session: Session) -> bool:
    """Whether workers are alive, but none of them takes reviews."""
    return {JobKind.REVIEW in worker.jobs.split(",") for worker in alive(session)} == {False}
