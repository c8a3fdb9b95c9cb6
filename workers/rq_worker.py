"""An RQ worker that runs jobs in its own process, which keeps the encoder loaded and never forks."""

import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from redis import Redis
from rq import Queue, SimpleWorker
from rq.exceptions import DequeueTimeout
from rq.executions import Execution
from rq.job import Job
from rq.serializers import JSONSerializer
from rq.timeouts import TimerDeathPenalty

from ..backend.projects.job_kinds import JobKind
from ..backend.projects.workers import HEARTBEAT_SECONDS
from .repeating import repeating


class Worker(SimpleWorker):
    death_penalty_class = TimerDeathPenalty  # it never fires, but the default would install a signal handler
    connection_timeout = 3  # seconds; RQ raises the client's time-out to this, by default to 415

    def __init__(self, redis: Redis, kinds: Sequence[JobKind], run: Callable[[str, str], None]) -> None:
        class OurJob(Job):
            """Whatever a job in Redis names, it calls `run` and nothing else."""

            func = property(lambda _: run)
            success_callback = failure_callback = stopped_callback = property(lambda _: None)

            def send_webhooks(self, *_: Any, **__: Any) -> None:
                pass

        self._reading: dict[str, Any] = {"connection": redis, "serializer": JSONSerializer, "job_class": OurJob}
        super().__init__([kind.queue for kind in kinds], worker_ttl=HEARTBEAT_SECONDS, **self._reading)
        self.log.setLevel(logging.WARNING)  # the runner logs each job

    def work_until(self, stopping: threading.Event, sweep: Callable[[], None] = lambda: None) -> None:
        """Run jobs, and `sweep` after each job or idle second. Returns early if Redis has lost this worker.

        RQ's own `work` would retry a lost connection for ever, and on a signal wait for its job and a minute more.
        """
        self.register_birth()
        queues = list(self.queues)
        while not stopping.is_set() and self.connection.sismember(self.redis_workers_keys, self.key):
            self.set_state("idle")
            self.heartbeat()
            if self.should_run_maintenance_tasks:
                self.run_maintenance_tasks()
            with suppress(DequeueTimeout):
                if taken := Queue.dequeue_any(queues, 1, **self._reading):
                    queues.append(queues.pop(queues.index(taken[1])))  # so that no kind starves another
                    self.execute_job(*taken)
            sweep()
        self.register_death()

    def perform_job(self, job: Job, queue: Queue, execution: Execution) -> bool:
        """`SimpleWorker` sends no heartbeat during a job, and would be taken for dead."""
        with repeating("reach Redis", HEARTBEAT_SECONDS, lambda: self.maintain_heartbeats(job, execution)):
            return super().perform_job(job, queue, execution)
