"""Which versions have learned a text that is gone, and taking them out of service.

A version that learned an erased text is *tainted*. `forget` erases a task, and so does deleting an annotated one.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from sqlalchemy.orm import Session

from ...model.cache import NO_TASK
from ...model.learning.version import Lineage
from ..settings import Settings, version_name
from ..store import Database, ProjectRow, VersionRow, deleted_tasks, queries
from . import downloads, versions

_UNKNOWN = "?"  # in a lineage, it stands for any of a project's tasks, where there is no record of which were learned


class Fate(IntEnum):
    KEPT = 0
    CLEARED = 1  # deleted, and nobody had annotated it
    DELETED = 2
    FORGOTTEN = 3


class Removed(NamedTuple):
    """What an erasure did to one project."""

    versions: Sequence[int] = ()  # whose folders were deleted
    serving: int | None = None  # the one that serves in place of a tainted one, if that changed
    was_rolled_back: bool = False  # to the tainted one

    def sentences(self, project: str) -> Iterator[str]:
        if names := ", ".join(map(version_name, self.versions)):
            yield f"Deleted {names} of project {project}, which had learned from it."
        if self.was_rolled_back:
            yield f"That ends the rollback of project {project}."
        if self.serving is not None:
            serving = version_name(self.serving) if self.serving else "only its phrase memory and its sources"
            yield f"Project {project} serves {serving} until a new version is trained."


def borrowed_key(project: str, key: str) -> str:
    """The key under which one project learns a text of another."""
    return f"{project}:{key}"


def owner_of(project: str, key: str) -> tuple[str, str]:
    """The project and the task that a text belongs to, which this project learns under that key."""
    lender, _, task = key.partition("/")[0].rpartition(":")
    return lender or project, task


class Fates:
    """What has become of the texts that versions learned. It reads each project's deleted tasks once."""

    def __init__(self, session: Session) -> None:
        self._session, self._of_tasks = session, dict[str, dict[int, Fate]]()

    def gone(self, project: str, model: Lineage) -> dict[str, Fate]:
        """By key, for a version of this project."""
        fates = ((key, self._of_text(project, key)) for key in (*model.learned, *model.others))
        return {key: fate for key, fate in fates if fate}

    def worst(self, project: str, model: Lineage) -> Fate:
        return max(self.gone(project, model).values(), default=Fate.KEPT)

    def _of_text(self, project: str, key: str) -> Fate:
        owner, task = owner_of(project, key)
        fates = self._tasks(owner)
        return max(fates[NO_TASK], *fates.values()) if task == _UNKNOWN else fates[int(task)]

    def _tasks(self, project: str) -> dict[int, Fate]:
        if project not in self._of_tasks:
            is_erased = project in queries.erased_projects(self._session) and not self._session.get(ProjectRow, project)
            self._of_tasks[project] = fates = defaultdict(lambda: Fate.FORGOTTEN if is_erased else Fate.KEPT)
            for task, is_forgotten, was_annotated in deleted_tasks(self._session, project):
                fates[task] = Fate.FORGOTTEN if is_forgotten else Fate.DELETED if was_annotated else Fate.CLEARED
        return self._of_tasks[project]


def remove_tainted(settings: Settings, database: Database) -> dict[str, Removed]:
    """In every project, as one may have borrowed from another. Returns those in which anything was removed."""
    with database.read() as session:
        keys = [each.key for each in queries.all_projects(session)]
    by_project = {key: remove_tainted_of(settings, database, key) for key in keys}
    return {key: removed for key, removed in by_project.items() if removed.versions}


def remove_tainted_of(settings: Settings, database: Database, key: str) -> Removed:
    """Delete the tainted versions. One that learned a task which was only deleted serves until it is replaced."""
    removed = _prune_tainted(database, key)
    versions.delete_unused(settings, database, key)
    if removed.versions:
        downloads.clear(settings, database, key)
    return removed


def _prune_tainted(database: Database, key: str) -> Removed:
    with database.read() as session:
        fates, rows = Fates(session), queries.kept_versions(session, key)
        worst = {row.number: fates.worst(key, Lineage(**row.lineage)) for row in rows}
    if not any(worst.values()):
        return Removed()
    with database.write() as session:
        if not (project := session.get(ProjectRow, key, with_for_update=True)):
            return Removed()
        before, was_pinned = project.version, project.pinned
        tainted = [at for at, fate in worst.items() if fate >= (Fate.FORGOTTEN if at == before else Fate.DELETED)]
        for number in tainted:
            versions.mark_pruned(session.get_one(VersionRow, (key, number)))
        if tainted:  # a download may be a copy of one
            downloads.withdraw(session, project)
        project.best_version = 0 if project.best_version in tainted else project.best_version
        if before in tainted:
            versions.fall_back(session, project, next(iter(versions.earlier(session, project)), 0))
    if before in tainted:
        return Removed(sorted(tainted), project.version, was_pinned)
    return Removed(sorted(tainted))
