"""Which workers are alive."""

import time

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from ..store.tables import WorkerRow
from .jobs import Kind

HEARTBEAT_SECONDS = 5
_DEAD_AFTER_SECONDS = 30


def report(session: Session, name: str, jobs: str) -> None:
    session.execute(delete(WorkerRow).where(WorkerRow.seen_at < time.time() - _DEAD_AFTER_SECONDS))
    session.merge(WorkerRow(name=name, jobs=jobs, seen_at=time.time()))


def alive(session: Session) -> list[WorkerRow]:
    return list(session.scalars(select(WorkerRow).where(WorkerRow.seen_at >= time.time() - _DEAD_AFTER_SECONDS)))


def trouble(session: Session) -> str | None:
    """What no living worker does, and the cure."""
    taken = {kind for worker in alive(session) for kind in worker.jobs.split(",")}
    if missing := [kind for kind in Kind if kind not in taken]:
        which = f"takes {', '.join(missing)} jobs" if taken else "is alive, so nothing is trained"
        return f"No worker {which}: start `pyramid-ner worker`, or `serve` with at least one, and read its log"
    return None
