"""A worker's life: it takes jobs from RQ, and straight from the database while there is no Redis."""

import logging
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.exc import DBAPIError

from ..backend.projects import jobs, reconcile, workers
from ..backend.queues import enqueue_due, open_redis
from ..backend.settings import Settings
from ..backend.store import Database
from ..model.errors import PyramidError, first_line
from .repeating import repeating
from .rq_worker import Worker
from .runner import Runner

log = logging.getLogger(__name__)

_IDLE_SECONDS = 1


def work(settings: Settings, database: Database, stopping: threading.Event) -> None:
    """Run jobs until `stopping` is set."""
    runner, name = Runner(settings, database, stopping), uuid.uuid4().hex
    redis, had_redis, reconcile_at = open_redis(settings, Worker.connection_timeout), True, 0.0

    @contextmanager
    def despite_the_database() -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            log.warning("Waiting for the database: %s", first_line(error))
            stopping.wait(5 * _IDLE_SECONDS)

    def run(project: str, kind: str) -> None:
        with despite_the_database():
            runner.run(project, kind)

    def reconcile_at_times() -> None:
        nonlocal reconcile_at
        if time.monotonic() >= reconcile_at:
            reconcile.sweep(database, worker_started=not reconcile_at)
            reconcile_at = time.monotonic() + workers.HEARTBEAT_SECONDS

    def sweep() -> None:
        nonlocal had_redis
        assert redis
        with despite_the_database():
            reconcile_at_times()
            enqueue_due(database, redis)
        had_redis = True

    def report() -> None:
        with database.write() as session:
            workers.report(session, name, ",".join(runner.kinds))

    with despite_the_database():
        reconcile_at_times()
        report()
    with repeating("report this worker", workers.HEARTBEAT_SECONDS, report):
        while not stopping.is_set():
            try:
                if redis:
                    Worker(redis, runner.kinds, run).work_until(stopping, sweep)
                    continue
            except Exception as error:  # also for a job in Redis that RQ cannot read
                if had_redis:
                    log.warning("Working without Redis until it is back: %s", first_line(error))
                had_redis = False
            with despite_the_database():
                reconcile_at_times()
                with database.read() as session:
                    due = jobs.due(session, runner.kinds)
                if due:
                    runner.run(*due[0])
                else:
                    stopping.wait(_IDLE_SECONDS)
    if runner.fatal:
        raise PyramidError(runner.fatal)
