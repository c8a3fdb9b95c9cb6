"""A worker's life: it takes jobs from RQ, and straight from the database while there is no Redis."""

import logging
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from redis import RedisError
from sqlalchemy.exc import DBAPIError

from ..backend.projects import jobs, schedule, workers
from ..backend.queues import open_redis, start_dispatcher
from ..backend.settings import Settings
from ..backend.store import Database
from ..model.errors import first_line
from .repeating import repeating
from .rq_worker import Worker
from .runner import Runner

log = logging.getLogger(__name__)

_IDLE_SECONDS = 1


def work(settings: Settings, database: Database, stopping: threading.Event) -> None:
    """Run jobs until `stopping` is set."""
    runner, name = Runner(settings, database, stopping), uuid.uuid4().hex
    wake = start_dispatcher(settings, database, stopping)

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
        wake()  # a job frees its lane, and may make others due

    def report() -> None:
        with database.write() as session:
            workers.report(session, name, settings.jobs)

    with database.write() as session:
        schedule.catch_up(session)
    report()
    redis, had_redis = open_redis(settings, Worker.connection_timeout), True
    with repeating(workers.HEARTBEAT_SECONDS, report, DBAPIError):
        while not stopping.is_set():
            try:
                if redis and (had_redis := redis.ping()):
                    Worker(redis, runner.kinds, run).work_until(stopping)
                    continue
            except RedisError as error:
                if had_redis:
                    log.warning("Working without Redis until it is back: %s", first_line(error))
                had_redis = False
            with despite_the_database():
                with database.read() as session:
                    due = jobs.due(session, runner.kinds)
                if due:
                    runner.run(*due[0])
                else:
                    stopping.wait(_IDLE_SECONDS)
