"""Sending due jobs to RQ's queues in Redis. The database says what is due, so Redis may lose any of them."""

import re
import threading
import uuid
from collections.abc import Callable
from contextlib import suppress

from redis import Redis, RedisError, ResponseError
from redis.backoff import NoBackoff
from redis.connection import AbstractConnection
from redis.retry import Retry
from rq import Queue
from rq.serializers import JSONSerializer
from sqlalchemy.exc import SQLAlchemyError

from ..model.errors import PyramidError
from .projects import jobs
from .settings import Settings
from .store import Database

_OLDEST_REDIS = 6, 2  # that RQ works with
_SWEEP_SECONDS = 1
_KEPT = 600  # seconds for which RQ lists a failed job

Wake = Callable[[], None]
"""To be called after a change that may have made a job due. It returns at once."""


def open_redis(settings: Settings, timeout: float) -> Redis | None:
    """A client that gives up quickly: by default a call takes seconds on a dead Redis and a minute on a frozen one."""
    if not (url := settings.redis_url and settings.redis_url.get_secret_value()):
        return None
    try:
        redis = Redis.from_url(
            url,
            socket_timeout=timeout,
            socket_connect_timeout=timeout,
            retry=Retry(NoBackoff(), 0),
            redis_connect_func=_greet,
        )
        redis.connection_pool.connection_class(**redis.connection_pool.connection_kwargs)  # checks the options
    except (ValueError, TypeError):
        raise PyramidError("PYRAMID_REDIS_URL must look like redis://host:6379/0, rediss://... or unix://...") from None
    return redis


def _greet(connection: AbstractConnection) -> None:
    """A Redis that is too old counts as one that is down: workers say why, and take their jobs from the database."""
    connection.on_connect()
    with suppress(ResponseError):  # some hosts do not allow the question
        connection.send_command("INFO", "server")
        found = re.search(r"redis_version:(\d+)\.(\d+)", str(connection.read_response()))
        if found and tuple(map(int, found.groups())) < _OLDEST_REDIS:
            raise RedisError("Redis {}.{} is too old, as {}.{} is needed".format(*found.groups(), *_OLDEST_REDIS))


def start_dispatcher(settings: Settings, database: Database, stopping: threading.Event) -> Wake:
    """For the web process: a thread that enqueues due jobs each second, and when woken."""
    woken = threading.Event()

    def sweep(redis: Redis) -> None:
        while not stopping.is_set():
            woken.clear()
            with suppress(RedisError, SQLAlchemyError):  # workers sweep too, and report these
                enqueue_due(database, redis)
            woken.wait(_SWEEP_SECONDS)

    if redis := open_redis(settings, _SWEEP_SECONDS):
        threading.Thread(target=sweep, args=[redis], name="dispatcher", daemon=True).start()
    return woken.set


def enqueue_due(database: Database, redis: Redis) -> None:
    """Enqueue each due job that its queue lacks. It is JSON instead of a pickle, and has no time limit."""
    with database.read() as session:
        due = jobs.due(session)
    for kind in dict.fromkeys(kind for _, kind in due):
        queue = Queue(kind.queue, redis, serializer=JSONSerializer)
        waiting = {id_.partition("_")[0].replace("-", ".") for id_ in queue.get_job_ids()}
        for project in (project for project, its in due if its is kind and project not in waiting):
            id_ = f"{project.replace('.', '-')}_{uuid.uuid4().hex}"
            queue.enqueue(kind.value, project, kind.value, job_id=id_, job_timeout=-1, result_ttl=0, failure_ttl=_KEPT)
