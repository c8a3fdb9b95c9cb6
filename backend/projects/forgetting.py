"""Erasing on demand, and clearing away all traces of what is deleted. The phrase memory follows by itself."""

import json
import shutil
import time
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from sqlalchemy.orm import Session

from ...model.cache import NO_TASK
from ...model.errors import PyramidError
from ..settings import Settings
from ..store import Database, ErasedRow, ProjectRow, deleted_task_ids, deleted_tasks, labelled_tasks, queries, reviews
from ..store.sources import delete_answers_with
from ..store.vocabularies import delete_indexes
from . import annotations, downloads, task_labels
from .erasure import Removed, remove_tainted
from .events import changing, lock_project
from .reconcile import sweep


class Cleared(NamedTuple):
    removed: dict[str, Removed]  # by project
    is_complete: bool  # else SQLite's log still has the text, as another program is reading the database


def forget_tasks(settings: Settings, database: Database, key: str, tasks: Collection[int]) -> Cleared:
    if NO_TASK in tasks:  # every version that learns from a file of examples would be tainted, for good
        raise PyramidError(f"there is no task {NO_TASK}: Label Studio's ids start at 1")
    with changing(database, key) as (session, project):
        annotations.delete_tasks(session, project, tasks, forget=True)
    return clear_deleted(settings, database, key, patient=True)


def forget_project(settings: Settings, database: Database, key: str) -> Cleared:
    with database.write() as session:
        project = lock_project(session, key)
        own = Removed([row.number for row in queries.kept_versions(session, key)[::-1]])
        session.delete(project)
        session.merge(ErasedRow(key=key, revision=project.revision, may_return=False))
    for folder in filter(Path.exists, (settings.models_dir(key), settings.downloads_dir(key))):
        shutil.rmtree(folder)
    settings.cache.release(key)
    with database.read() as session:
        delete_indexes(session, key)
    removed = {key: own} | remove_tainted(settings, database)
    sweep(database)
    return Cleared(removed, database.scrub(patient=True))


def clear_deleted(settings: Settings, database: Database, key: str, patient: bool = False) -> Cleared:
    """Clear the tasks that were deleted since the last time out of all that was made from them."""
    with database.write() as session:
        project = lock_project(session, key)
        began, deleted = time.time(), deleted_task_ids(session, key, project.scrubbed_at)
        if not deleted:
            return Cleared({}, True)
        reviews.delete_of_tasks(session, key, deleted)
        if any(task in deleted and any(is_erasure) for task, *is_erasure in deleted_tasks(session, key)):
            _drop_lost_labels(session, project)
    settings.cache.release(key, deleted.__contains__)
    downloads.clear(settings, database, key)
    cleared = Cleared(remove_tainted(settings, database), database.scrub(patient))
    sweep(database)
    if cleared.is_complete:
        with database.write() as session:
            lock_project(session, key).scrubbed_at = began
    return cleared


def _drop_lost_labels(session: Session, project: ProjectRow) -> None:
    """Those that tasks brought and that no stored task offers. An open task brings its own back when it is read."""
    if known := json.loads(project.task_labels):
        offered = task_labels.offered_by(project, (task.data for task in labelled_tasks(session, project.key)))
        if lost := known.keys() - offered.keys():
            project.task_labels = json.dumps({name: known[name] for name in known if name not in lost})
            delete_answers_with(session, project.key, lost)
            reviews.delete_review(session, project.key)
            for row in queries.versions_of(session, project.key):
                row.scores, row.test_scores = _without(row.scores, lost), _without(row.test_scores, lost)


def _without(scores: object, labels: Collection[str]) -> object:
    if not isinstance(scores, dict):
        return scores
    by_label = {label: each for label, each in scores.get("labels", {}).items() if label not in labels}
    return {name: by_label if name == "labels" else _without(each, labels) for name, each in scores.items()}


def allow_again(database: Database, key: str) -> None:
    """Let an erased project be registered and fetched anew."""
    with database.write() as session:
        if erased := session.get(ErasedRow, key):
            erased.may_return = True
