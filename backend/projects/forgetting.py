"""Erasing on demand. The phrase memory is rebuilt from the database, so it follows by itself."""

import shutil
from collections.abc import Collection

from ..settings import Settings
from ..store import Database, ErasedRow, queries
from . import annotations, jobs, schedule
from .erasure import Removed, remove_tainted
from .events import lock_project
from .job_kinds import JobKind


def forget_tasks(settings: Settings, database: Database, key: str, tasks: Collection[int]) -> dict[str, Removed]:
    """Returns what became of each project's versions that had learned any of them."""
    with database.write() as session:
        project = lock_project(session, key)
        if annotations.delete_tasks(session, project, tasks, forget=True):
            schedule.data_changed(session, project)
        jobs.start_over(session, key, JobKind.REFINE)  # which may be learning from them, even if they are open
    removed = remove_tainted(settings, database)
    settings.cache.release(key, tasks.__contains__)
    database.scrub()
    return removed


def forget_project(settings: Settings, database: Database, key: str) -> list[int]:
    """Returns the versions whose folders were deleted with it."""
    with database.write() as session:
        project = lock_project(session, key)
        numbers = [row.number for row in queries.kept_versions(session, key)[::-1]]
        session.delete(project)
        session.merge(ErasedRow(key=key, revision=project.revision, may_return=False))
    if settings.models_dir(key).exists():
        shutil.rmtree(settings.models_dir(key))
    remove_tainted(settings, database)
    settings.cache.release(key)
    database.scrub()
    return numbers


def allow_again(database: Database, key: str) -> None:
    """Let an erased project be registered and fetched anew."""
    with database.write() as session:
        if erased := session.get(ErasedRow, key):
            erased.may_return = True
