"""Running one job under a lease, and recording how it ended."""

import logging
import threading
import time
from importlib import import_module

from ..backend.projects import jobs
from ..backend.projects.job_kinds import JobKind
from ..backend.projects.recommenders import Recommenders
from ..backend.settings import Settings
from ..backend.store import Database
from ..model import constants
from ..model.devices import gpu_is_broken
from ..model.errors import PyramidError, first_line
from .context import JobContext, JobFailedError, UnfinishedError
from .repeating import repeating

log = logging.getLogger(__name__)

_SHRINK_EVERY_SECONDS = 60


class Runner:
    def __init__(self, settings: Settings, database: Database, stopping: threading.Event) -> None:
        self.settings, self.database, self.stopping = settings, database, stopping
        self.kinds = settings.job_kinds
        self._jobs = {kind: import_module(f".jobs.{kind}", __package__) for kind in self.kinds}
        self._recommenders = Recommenders(settings, database)
        self._shrink_at = 0.0
        self.fatal: str | None = None  # why the process has to end

    def run(self, project: str, kind: str) -> None:
        """Do a job if it is still due, so that a duplicate or a stale one costs nothing."""
        if self.stopping.is_set() or kind not in self.kinds:
            return
        with self.database.write() as session:
            lease = jobs.claim(session, project, JobKind(kind))
        if lease is None:
            return
        job = JobContext(self.settings, self.database, self._recommenders, lease, self.stopping)
        try:
            with repeating("renew a lease", constants.LEASE_SECONDS / 30, job.renew):  # which also stores the progress
                self._work(job)
        except jobs.LeaseLostError:
            log.warning("Project %s: the %s job has lost its lease, so it will be done again", project, kind)
        self._recommenders.keep_only({project})
        if time.monotonic() >= self._shrink_at:
            self.settings.cache.shrink(int(self.settings.cache_gb * 1e9))
            self._shrink_at = time.monotonic() + _SHRINK_EVERY_SECONDS

    def _work(self, job: JobContext) -> None:
        lease, began = job.lease, time.monotonic()
        try:
            message = self._jobs[lease.kind].run(job)
        except jobs.LeaseLostError:
            raise
        except UnfinishedError as rest:
            with self.database.write() as session:
                jobs.give_back(session, lease, rest.after)
        except Exception as error:
            message = f"The {lease.kind} job failed and will be tried again: {first_line(error)}"
            message = str(error) if isinstance(error, JobFailedError) else message
            if gpu_is_broken(self.settings.device):
                self.fatal = f"the GPU has failed, and only a new process can use it again: {first_line(error)}"
                self.stopping.set()
            log.error("Project %s: %s", lease.project, message, exc_info=not isinstance(error, PyramidError | OSError))
            with self.database.write() as session:
                jobs.fail(session, lease, message)
        else:
            log.info("Project %s: the %s job ended in %.1f s", lease.project, lease.kind, time.monotonic() - began)
            with self.database.write() as session:
                jobs.finish(session, lease, message)
