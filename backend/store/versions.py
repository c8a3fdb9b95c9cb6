"""Which version serves: publishing, rolling back and pruning."""

import shutil
from pathlib import Path

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from ...model.errors import PyramidError
from ..settings import Settings, version_name
from . import jobs, projects
from .jobs import Kind
from .tables import ProjectRow, VersionRow

_KEPT = 5
NEVER_SERVED = ("rejected", "held")


class VersionError(PyramidError):
    """There is no such version to go to."""


def publish(
    session: Session, settings: Settings, project: ProjectRow, version: VersionRow, aside: Path, judged_against: int
) -> None:
    """Number a saved model and name its folder. It serves unless it was rejected, or another was chosen since."""
    latest = session.scalar(select(func.max(VersionRow.number)).where(VersionRow.project == project.key))
    version.project, version.number = project.key, 1 + (latest or 0)
    folder = settings.version_dir(project.key, version.number)
    shutil.rmtree(folder, ignore_errors=True)  # left by a worker that died before its commit
    aside.rename(folder)
    if (project.pinned or project.version != judged_against) and version.decision != "rejected":
        version.decision, version.reason = "held", f"{version_name(project.version)} was chosen while it was trained"
    session.add(version)
    if version.decision not in NEVER_SERVED:
        _serve(session, project, version.number)


def kept(session: Session, project: str) -> list[VersionRow]:
    """The versions that still have a folder, newest first."""
    query = select(VersionRow).where(VersionRow.project == project, ~VersionRow.pruned)
    return list(session.scalars(query.order_by(VersionRow.number.desc())))


def earlier(session: Session, project: ProjectRow) -> list[int]:
    """The kept versions that served before the current one, newest first."""
    rows = kept(session, project.key)
    return [row.number for row in rows if row.number < project.version and row.decision not in NEVER_SERVED]


def roll_back(session: Session, project: ProjectRow, number: int | None) -> None:
    """Serve that version, or else the one before the current, until `release`."""
    choices = [row.number for row in kept(session, project.key)]
    if number is None and not (number := next(iter(earlier(session, project)), None)):
        raise VersionError(f"project {project.key} has no version before {version_name(project.version)}")
    if number not in (*choices, 0):
        names = ", ".join(map(version_name, (*choices, 0)))
        raise VersionError(f"project {project.key} has no version {version_name(number)}: choose one of {names}")
    project.pinned = True
    _serve(session, project, number)


def release(session: Session, project: ProjectRow) -> None:
    if project.pinned:
        project.pinned = False
        jobs.schedule(session, project.key, Kind.TRAIN)


def prune(session: Session, project: ProjectRow) -> set[int]:
    """Keep the version in use, the last few that served, and the newest. Returns those kept."""
    rows = kept(session, project.key)
    served = [row for row in rows if row.decision not in NEVER_SERVED]
    keep = {project.version, *(row.number for row in served[:_KEPT] + rows[:1])}
    for row in rows:
        if row.number not in keep:
            row.pruned, row.lineage, row.slips = True, {}, []
    return keep


def _serve(session: Session, project: ProjectRow, number: int) -> None:
    project.version = number
    projects.order_is_stale(session, project)
