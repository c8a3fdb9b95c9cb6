"""A worker's life: queue what the database says is due, take a job, wait for a wake-up."""

import logging
import threading
import uuid
from contextlib import suppress

from redis import Redis, RedisError
from sqlalchemy.exc import DBAPIError

from ..backend.projects import events as projects
from ..backend.projects import jobs, workers
from ..backend.settings import Settings
from ..backend.store.database import Database
from ..backend.wakeup import open_redis, wait_for_wake_up
from ..model.errors import first_line
from .queues import JobQueue
from .runner import Runner

log = logging.getLogger(__name__)

_IDLE_SECONDS = 1


def work(settings: Settings, database: Database, stopping: threading.Event) -> None:
    """Run jobs until `stopping` is set. Without Redis, or while it is down, they come straight from the database."""
    runner = Runner(settings, database, stopping)
    redis = open_redis(settings.redis_url.get_secret_value(), _IDLE_SECONDS + 2) if settings.redis_url else None
    with database.write() as session:
        projects.catch_up(session)
    threading.Thread(target=_beat, args=(settings, database, stopping), name="heartbeat", daemon=True).start()
    redis_down = False
    while not stopping.is_set():
        try:
            if redis:
                try:
                    _take_from_redis(runner, redis)
                    redis_down = False
                    continue
                except RedisError as error:
                    if not redis_down:
                        log.warning("Working without Redis until it is back: %s", first_line(error))
                    redis_down = True
            _take_from_database(runner)
        except DBAPIError as error:
            log.warning("Waiting for the database: %s", first_line(error))
            stopping.wait(5 * _IDLE_SECONDS)


def _beat(settings: Settings, database: Database, stopping: threading.Event) -> None:
    name = uuid.uuid4().hex
    while not stopping.is_set():
        with suppress(DBAPIError), database.write() as session:
            workers.report(session, name, settings.jobs)
        stopping.wait(workers.HEARTBEAT_SECONDS)


def _take_from_redis(runner: Runner, redis: Redis) -> None:
    queue = JobQueue(redis, runner.run, runner.kinds)
    with runner.database.read() as session:
        due = jobs.due(session, runner.kinds, unqueued=True)
    for project, kind in due:
        with runner.database.write() as session:
            ours_to_send = jobs.mark_queued(session, project, kind)
        if ours_to_send:
            queue.put(project, kind)
    if not queue.run_one():
        wait_for_wake_up(redis, _IDLE_SECONDS)


def _take_from_database(runner: Runner) -> None:
    with runner.database.read() as session:
        due = jobs.due(session, runner.kinds)
    if due:
        runner.run(*due[0])
    else:
        runner.stopping.wait(_IDLE_SECONDS)
