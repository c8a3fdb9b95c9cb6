"""Running one job under a lease, and recording how it ended."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sqlalchemy.exc import DBAPIError

from ..backend.projects import jobs
from ..backend.projects.jobs import Kind
from ..backend.projects.recommenders import Assistants
from ..backend.settings import Settings
from ..backend.store.database import Database
from ..model.cache import Cache
from ..model.errors import PyramidError, first_line
from .context import Job, StoppedError
from .jobs.fill import fill
from .jobs.rank import rank_tasks
from .jobs.sync import sync
from .jobs.train import train

log = logging.getLogger(__name__)

WORK: dict[Kind, Callable[[Job], str | None]] = {
    Kind.SYNC: sync,
    Kind.TRAIN: train,
    Kind.RANK: rank_tasks,
    Kind.FILL: fill,
}
"""Each returns a message for the project's status, or None."""


_SHRINK_EVERY_SECONDS = 60


class Runner:
    def __init__(self, settings: Settings, database: Database, stopping: threading.Event) -> None:
        self.settings, self.database, self.stopping = settings, database, stopping
        self.kinds = settings.jobs.split(",")
        self._assistants = Assistants(settings, database)
        self._shrink_at = 0.0

    def run(self, project: str, kind: str) -> None:
        """Do a job if it is still due, so that a duplicate or a stale one costs nothing."""
        if self.stopping.is_set() or kind not in self.kinds:
            return
        with self.database.write() as session:
            lease = jobs.claim(session, project, Kind(kind))
        if lease is None:
            return
        job = Job(self.settings, self.database, self._assistants, lease, self.stopping)
        try:
            with _renewing(job):
                self._work(job)
        except jobs.LeaseLostError:
            log.warning("Project %s: the lease on the %s job lapsed, so it will be done again", project, kind)
        self._assistants.keep_only({project})
        if time.monotonic() >= self._shrink_at:
            Cache(self.settings.cache_dir).shrink(int(self.settings.cache_gb * 1e9))
            self._shrink_at = time.monotonic() + _SHRINK_EVERY_SECONDS

    def _work(self, job: Job) -> None:
        lease, began = job.lease, time.monotonic()
        try:
            message = WORK[lease.kind](job)
        except jobs.LeaseLostError:
            raise
        except StoppedError:
            with self.database.write() as session:
                jobs.give_back(session, lease)
        except Exception as error:
            message = f"The {lease.kind} job failed and will be tried again: {first_line(error)}"
            log.error("Project %s: %s", lease.project, message, exc_info=not isinstance(error, PyramidError | OSError))
            with self.database.write() as session:
                jobs.fail(session, lease, message)
        else:
            seconds = time.monotonic() - began
            log.info("Project %s: the %s job ended in %.1f s", lease.project, lease.kind, seconds)
            with self.database.write() as session:
                jobs.finish(session, lease, message)


@contextmanager
def _renewing(job: Job) -> Iterator[None]:
    """Renew the lease from a thread, so that a job may take any time but a dead worker's lease soon lapses."""
    ended = threading.Event()

    def renew() -> None:
        while not ended.wait(jobs.LEASE_SECONDS / 30):
            try:
                with job.database.write() as session:
                    jobs.renew(session, job.lease, dict(job.progress) or None)
            except jobs.LeaseLostError:
                job.lease_lost.set()
                return
            except DBAPIError as error:
                log.warning("Could not renew a lease: %s", first_line(error))

    thread = threading.Thread(target=renew, name="lease", daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
