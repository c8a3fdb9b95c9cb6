"""The one place that builds RQ objects: JSON instead of pickle, our own function only, and no RQ time-out."""

import time
import uuid
from collections.abc import Callable, Sequence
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
    """Hands (project, kind) pairs to whichever worker is free and takes that kind."""

    def __init__(self, redis: Redis, run: Callable[[str, str], None], kinds: Sequence[str]) -> None:
        class OurJob(Job):
            """Whatever a job in Redis names, it calls `run` and nothing else."""

            func = property(lambda _: run)
            success_callback = failure_callback = stopped_callback = property(lambda _: None)

            def send_webhooks(self, *_: Any, **__: Any) -> None:
                pass

        self._options: dict[str, Any] = {"connection": redis, "serializer": JSONSerializer, "job_class": OurJob}
        self._queues = {kind: Queue(f"{_NAME}-{kind}", **self._options) for kind in kinds}

    def put(self, project: str, kind: str) -> None:
        self._queues[kind].enqueue(
            kind,
            project,
            kind,
            job_id=f"{time.time_ns()}-{uuid.uuid4().hex}",
            job_timeout=-1,
            result_ttl=0,
            failure_ttl=_KEEP_SECONDS,
        )

    def run_one(self) -> bool:
        """Run here the job that has waited longest, so that no kind starves another. Returns whether there was one."""
        firsts = [(id_, queue) for queue in self._queues.values() for id_ in queue.get_job_ids(0, 1)]
        if not firsts:
            return False
        return _Worker([min(firsts, key=lambda first: first[0])[1]], **self._options).work(
            burst=True, max_jobs=1, logging_level="WARNING"
        )
