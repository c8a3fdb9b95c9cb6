"""What a running job has to work with."""

import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy.orm import Session

from ..backend.labelstudio.client import LabelStudio
from ..backend.labelstudio.messages import Project
from ..backend.projects import jobs
from ..backend.projects.erasure import owner_of
from ..backend.projects.presets import preset_of
from ..backend.projects.recommenders import Recommenders
from ..backend.projects.reconcile import reconcile
from ..backend.settings import Settings
from ..backend.store import Database, ProjectRow, deleted_task_ids
from ..model.encoders.choice import Chosen
from ..model.errors import PyramidError
from ..model.learning.documents import TrainingDocument


class UnfinishedError(Exception):
    """The job has had its turn, or its worker is shutting down. It is due again after so many seconds."""

    def __init__(self, after: float = 0) -> None:
        self.after = after


class JobFailedError(PyramidError):
    """A failure whose message is complete as it is."""


@dataclass(frozen=True)
class JobContext:
    settings: Settings
    database: Database
    recommenders: Recommenders
    lease: jobs.Lease
    stopping: threading.Event
    lease_lost: threading.Event = field(default_factory=threading.Event)
    progress: dict[str, Any] = field(default_factory=dict)  # stored with each renewal of the lease

    def check(self, *_: object) -> None:
        """Call between batches: it raises if the job has to end. It can serve as a `Progress`."""
        if self.lease_lost.is_set():
            raise jobs.LeaseLostError
        if self.stopping.is_set():
            raise UnfinishedError

    def report(self, stage: str, done: int, total: int) -> None:
        self.check()
        self.progress.update(stage=stage, done=done, total=total)

    def renew(self) -> None:
        """Extend the lease. So a job may take any time, but a dead worker's lease soon lapses."""
        try:
            with self.database.write() as session:
                jobs.renew(session, self.lease, dict(self.progress) or None)
        except jobs.LeaseLostError:
            self.lease_lost.set()

    def project(self) -> ProjectRow:
        with self.write() as (_, project):
            return project

    def preset(self, project: ProjectRow, texts: Iterable[str]) -> Chosen:
        return preset_of(self.settings, self.database, project, texts)

    @contextmanager
    def write(self) -> Iterator[tuple[Session, ProjectRow]]:
        """A transaction on the locked project, refused if the lease has lapsed. It ends by reconciling."""
        with self.database.write() as session:
            jobs.held(session, self.lease)
            yield session, (project := session.get_one(ProjectRow, self.lease.project))
            reconcile(session, project)

    @contextmanager
    def bulk_write(self) -> Iterator[tuple[Session, ProjectRow]]:
        """A transaction followed by a pause as long, in which webhooks get the database."""
        self.check()
        began = time.monotonic()
        with self.write() as transaction:
            yield transaction
        time.sleep(time.monotonic() - began)

    @contextmanager
    def caching(self, documents: Sequence[TrainingDocument]) -> Iterator[None]:
        """Around work that caches these texts. What it writes after their task or project is erased goes too."""
        cache, owners = self.settings.cache, [owner_of(self.lease.project, each.key) for each in documents]

        def claim() -> None:
            for (key, task), document in zip(owners, documents, strict=True):
                cache.claim(key, int(task), document.text)

        claim()
        try:
            yield
        finally:
            claim()
            for key in {key for key, _ in owners}:
                with self.database.read() as session:
                    exists, deleted = session.get(ProjectRow, key), deleted_task_ids(session, key, since=0)
                if deleted or not exists:
                    cache.release(key, deleted.__contains__ if exists else None)

    @contextmanager
    def label_studio(self) -> Iterator[tuple[LabelStudio, Project]]:
        """A client for the configured Label Studio, and the job's project as it is there."""
        assert self.settings.label_studio
        with LabelStudio(*self.settings.label_studio) as studio:
            yield studio, studio.same_project(self.lease.project)
