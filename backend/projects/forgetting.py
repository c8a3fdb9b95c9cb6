"""Erasing on demand. The phrase memory is rebuilt from the database, so it follows by itself."""

import shutil
from collections.abc import Collection

from ..settings import Settings
from ..store import Database, ErasedRow, queries
from . import annotations, jobs, schedule
from .events import lock_project
from .job_kinds import JobKind
from .schema import task_of


def forget_tasks(settings: Settings, database: Database, key: str, tasks: Collection[int]) -> list[int]:
    """Returns the kept versions that were, or may have been, trained on any of them."""
    with database.write() as session:
        project = lock_project(session, key)
        if annotations.delete_tasks(session, project, tasks, forget=True):
            schedule.data_changed(session, project)
        schedule.open_tasks_deleted(session, project, tasks)
        jobs.start_over(session, key, JobKind.REFINE)  # which may be learning from them, even if they are open
        shutil.rmtree(settings.refined_dir(key), ignore_errors=True)
        rows = queries.kept_versions(session, key)[::-1]
        trained = [
            row.number
            for row in rows
            if row.lineage.get("has_guesses")
            or row.lineage.get("open_texts")
            or any(task_of(each) in tasks for each in row.lineage["learned"])
        ]
    settings.cache.release(key, tasks.__contains__)
    database.scrub()
    return trained


def forget_project(settings: Settings, database: Database, key: str) -> list[int]:
    """Returns the versions whose folders were deleted with it."""
    with database.write() as session:
        project = lock_project(session, key)
        numbers = [row.number for row in queries.kept_versions(session, key)[::-1]]
        session.delete(project)
        session.merge(ErasedRow(key=key, revision=project.revision, may_return=False))
    if settings.models_dir(key).exists():
        shutil.rmtree(settings.models_dir(key))
    settings.cache.release(key)
    database.scrub()
    return numbers


def allow_again(database: Database, key: str) -> None:
    """Let an erased project be registered and fetched anew."""
    with database.write() as session:
        if erased := session.get(ErasedRow, key):
            erased.may_return = True
