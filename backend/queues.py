"""Sending due jobs to RQ's queues in Redis. The database says what is due, so Redis may lose any of them."""

import threading
import uuid
from collections.abc import Callable
from contextlib import suppress

from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry
from rq import Queue
from rq.serializers import JSONSerializer
from sqlalchemy.exc import SQLAlchemyError

from ..model.errors import PyramidError
from .projects import jobs
from .settings import Settings
from .store import Database

_SWEEP_SECONDS = 1
_FAILURES_KEPT_SECONDS = 600

Wake = Callable[[], None]
"""To be called after a change that may have made a job due. It returns at once."""


def open_redis(settings: Settings, timeout: float) -> Redis | None:
    """A client that gives up quickly: by default a call takes seconds on a dead Redis and a minute on a frozen one."""
    if not (url := settings.redis_url and settings.redis_url.get_secret_value()):
        return None
    try:
        redis = Redis.from_url(url, socket_timeout=timeout, socket_connect_timeout=timeout, retry=Retry(NoBackoff(), 0))
        redis.connection_pool.connection_class(**redis.connection_pool.connection_kwargs)  # checks the options
    except (ValueError, TypeError):
        raise PyramidError("PYRAMID_REDIS_URL must look like redis://host:6379/0, rediss://... or unix://...") from None
    return redis


def start_dispatcher(settings: Settings, database: Database, stopping: threading.Event) -> Wake:
    """Start a thread that enqueues due jobs each second. The function returned makes it look now."""
    woken = threading.Event()

    def sweep(redis: Redis) -> None:
        while not stopping.is_set():
            woken.clear()
            with suppress(RedisError, SQLAlchemyError):  # the workers report these
                enqueue_due(database, redis)
            woken.wait(_SWEEP_SECONDS)

    if redis := open_redis(settings, _SWEEP_SECONDS):
        threading.Thread(target=sweep, args=[redis], name="dispatcher", daemon=True).start()
    return woken.set


def enqueue_due(database: Database, redis: Redis) -> None:
    """Enqueue each due job that its queue lacks. It is JSON instead of a pickle, and has no time limit."""
    with database.read() as session:
        due = jobs.due(session)
    for project, kind in due:
        queue, prefix = Queue(kind.queue, redis, serializer=JSONSerializer), project.replace(".", "-") + "_"
        if not any(id_.startswith(prefix) for id_ in queue.get_job_ids()):
            keep = {"result_ttl": 0, "failure_ttl": _FAILURES_KEPT_SECONDS}
            queue.enqueue(kind.value, project, kind.value, job_id=prefix + uuid.uuid4().hex, job_timeout=-1, **keep)
