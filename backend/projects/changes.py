"""Telling which tasks have changed, so that a cache of a project's figures need not read all tasks again."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.orm import Session

from ..store import ProjectRow, changed_task_ids

_MANY = 500  # changed tasks, from which starting again is as quick


class Changes:
    def __init__(self) -> None:
        self._basis: object = None
        self._revision = 0

    @contextmanager
    def since_last(self, session: Session, project: ProjectRow, basis: object) -> Iterator[list[int] | None]:
        """The tasks to read again, or None for all: at first, after a failure, or if the caller's `basis` is new."""
        basis, before, self._basis = (project.registered_at, basis), self._basis, None
        tasks = None
        if basis == before and project.revision >= self._revision:
            tasks = changed_task_ids(session, project.key, self._revision)
        yield tasks if tasks is not None and len(tasks) < _MANY else None
        self._basis, self._revision = basis, project.revision
