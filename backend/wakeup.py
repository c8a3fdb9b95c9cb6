"""Waking idle workers through Redis. A lost wake-up costs a second, because workers also look by themselves."""

import threading
from contextlib import suppress

from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from ..model.errors import PyramidError

_KEY = "pyramid-ner:wake-up"


def open_redis(url: str, timeout: float) -> Redis:
    """A client that gives up quickly: by default a call takes seconds on a dead Redis and a minute on a frozen one."""
    try:
        redis = Redis.from_url(url, socket_timeout=timeout, socket_connect_timeout=timeout, retry=Retry(NoBackoff(), 0))
        redis.connection_pool.connection_class(**redis.connection_pool.connection_kwargs)  # checks the options
    except (ValueError, TypeError):
        raise PyramidError("PYRAMID_REDIS_URL must look like redis://host:6379/0, rediss://... or unix://...") from None
    return redis


class Waker:
    """Calling it sends a wake-up from a thread of its own, so that no request waits for Redis."""

    def __init__(self, url: str) -> None:
        self._redis = open_redis(url, timeout=0.2)
        self._wanted = threading.Event()
        threading.Thread(target=self._send, name="waker", daemon=True).start()

    def __call__(self) -> None:
        self._wanted.set()

    def _send(self) -> None:
        while self._wanted.wait():
            self._wanted.clear()
            with suppress(RedisError):
                self._redis.lpush(_KEY, 1)
                self._redis.ltrim(_KEY, 0, 0)


def wait_for_wake_up(redis: Redis, seconds: int) -> None:
    redis.blpop([_KEY], timeout=seconds)
