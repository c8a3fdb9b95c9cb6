"""What a running job has to work with."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from sqlalchemy.orm import Session

from ..backend.settings import Settings
from ..backend.store import jobs
from ..backend.store.database import Database
from ..backend.store.tables import ProjectRow


class StoppedError(Exception):
    """The worker is shutting down."""


@dataclass(frozen=True)
class Job:
    settings: Settings
    database: Database
    lease: jobs.Lease
    stopping: threading.Event
    lease_lost: threading.Event = field(default_factory=threading.Event)

    def check(self, *_: object) -> None:
        """Call between batches: it raises if the job has to end. It can serve as a `Progress`."""
        if self.lease_lost.is_set():
            raise jobs.LeaseLostError
        if self.stopping.is_set():
            raise StoppedError

    @contextmanager
    def write(self) -> Iterator[tuple[Session, ProjectRow]]:
        """A transaction on the locked project, refused if the lease has lapsed."""
        with self.database.write() as session:
            jobs.held(session, self.lease)
            yield session, session.get_one(ProjectRow, self.lease.project)
