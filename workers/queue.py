"""The one place that builds RQ objects: JSON instead of pickle, our own function only, and no RQ time-out."""

from collections.abc import Callable
from typing import Any

from redis import Redis
from rq import Queue, SimpleWorker
from rq.job import Job
from rq.serializers import JSONSerializer
from rq.timeouts import TimerDeathPenalty

_NAME = "pyramid-ner"
_KEEP_SECONDS = 600


class _Worker(SimpleWorker):
    """Runs jobs in this process, which keeps the encoder loaded and never forks.

    RQ's signal handlers and its subscription are left out: with them a stop waits for the job, and then a minute more.
    """

    death_penalty_class = TimerDeathPenalty  # it never fires, but the default would install a signal handler

    def _install_signal_handlers(self) -> None:
        pass

    def subscribe(self) -> None:
        pass


class JobQueue:
    """Hands (project, kind) pairs to whichever worker is free."""

    def __init__(self, redis: Redis, run: Callable[[str, str], None]) -> None:
        class OurJob(Job):
            """Whatever a job in Redis names, it calls `run` and nothing else."""

            func = property(lambda _: run)
            success_callback = failure_callback = stopped_callback = property(lambda _: None)

            def send_webhooks(self, *_: Any, **__: Any) -> None:
                pass

        self._options: dict[str, Any] = {"connection": redis, "serializer": JSONSerializer, "job_class": OurJob}
        self._queue = Queue(_NAME, **self._options)

    def put(self, project: str, kind: str) -> None:
        self._queue.enqueue(kind, project, kind, job_timeout=-1, result_ttl=0, failure_ttl=_KEEP_SECONDS)

    def run_one(self) -> bool:
        """Run the next job here. Returns whether there was one."""
        if self._queue.is_empty():
            return False
        return _Worker([self._queue], **self._options).work(burst=True, max_jobs=1, logging_level="WARNING")
