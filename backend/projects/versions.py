"""Which version serves: publishing, rolling back and pruning."""

import shutil
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from ...model.errors import PyramidError
from ..settings import Settings, version_name
from ..store.tables import ProjectRow, VersionRow
from . import events as projects
from . import jobs
from .jobs import Kind

_KEPT, _DAYS_KEPT, _DAY = 5, 7, 86_400
NEVER_SERVED = ("rejected", "held")


class VersionError(PyramidError):
    """There is no such version to go to."""


def publish(
    session: Session, settings: Settings, project: ProjectRow, version: VersionRow, aside: Path, judged_against: int
) -> None:
    """Number a saved model and name its folder. It serves unless it was rejected, or another was chosen since."""
    version.project, version.number = project.key, next_number(session, project.key)
    folder = settings.version_dir(project.key, version.number)
    shutil.rmtree(folder, ignore_errors=True)  # left by a worker that died before its commit
    aside.rename(folder)
    if (project.pinned or project.version != judged_against) and version.decision != "rejected":
        version.decision, version.reason = "held", f"{version_name(project.version)} was chosen while it was trained"
    session.add(version)
    if version.decision not in NEVER_SERVED:
        _serve(session, project, version.number)


def next_number(session: Session, project: str) -> int:
    return 1 + sum(row.number for row in latest(session, project, 1))


def latest(session: Session, project: str, count: int) -> list[VersionRow]:
    """Newest first, whatever was decided."""
    query = select(VersionRow).where(VersionRow.project == project).order_by(VersionRow.number.desc())
    return list(session.scalars(query.limit(count)))


def kept(session: Session, project: str) -> list[VersionRow]:
    """The versions that still have a folder, newest first."""
    query = select(VersionRow).where(VersionRow.project == project, ~VersionRow.pruned)
    return list(session.scalars(query.order_by(VersionRow.number.desc())))


def earlier(session: Session, project: ProjectRow) -> list[int]:
    """The kept versions that served before the current one and were not rolled back from, newest first."""
    rows = kept(session, project.key)
    return [
        row.number
        for row in rows
        if row.number < project.version and row.decision not in NEVER_SERVED and not row.withdrawn
    ]


def roll_back(session: Session, project: ProjectRow, number: int | None) -> None:
    """Serve that version, or else the one before the current, until `release`."""
    choices = [row.number for row in kept(session, project.key)]
    if number is None and not (number := next(iter(earlier(session, project)), None)):
        raise VersionError(f"project {project.key} has no version before {version_name(project.version)}")
    if number not in (*choices, 0):
        names = ", ".join(map(version_name, (*choices, 0)))
        raise VersionError(f"project {project.key} has no version {version_name(number)}: choose one of {names}")
    for row in kept(session, project.key):
        row.withdrawn = row.number != number and (row.withdrawn or number < row.number <= project.version)
    project.pinned = True
    _serve(session, project, number)


def release(session: Session, project: ProjectRow) -> None:
    if project.pinned:
        project.pinned = False
        jobs.schedule(session, project.key, Kind.TRAIN)


def prune(session: Session, project: ProjectRow) -> set[int]:
    """Keep the version in use, the last few that served, the last of each recent day, and the newest."""
    rows = kept(session, project.key)
    served = [row for row in rows if row.decision not in NEVER_SERVED]
    days = {row.created_at // _DAY: row for row in reversed(served) if not row.withdrawn}
    imported = [row for row in served if row.decision == "imported"]
    lasting = [*served[:_KEPT], *list(days.values())[-_DAYS_KEPT:], *imported[:1], *rows[:1]]
    keep = {project.version, *(row.number for row in lasting)}
    for row in rows:
        if row.number not in keep:
            row.pruned, row.lineage, row.slips = True, {}, []
    return keep


def _serve(session: Session, project: ProjectRow, number: int) -> None:
    project.version = number
    projects.order_is_stale(session, project)
