"""Queries of the projects, their versions and jobs, and the workers."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, delete, select
from sqlalchemy.orm import Session

from ...model.errors import PyramidError
from .tables import DownloadRow, ErasedRow, JobRow, ProjectRow, VersionRow, WorkerRow


def all_projects(session: Session) -> list[ProjectRow]:
    query = select(ProjectRow).order_by(ProjectRow.key)
    return sorted(session.scalars(query), key=lambda row: row.label_studio_id)


def erased_projects(session: Session) -> list[str]:
    return list(session.scalars(select(ErasedRow.key)))


def find_project(session: Session, name: str) -> ProjectRow:
    """A project by its key, or by its number if only one has that."""
    known = all_projects(session)
    matches = [project for project in known if name in (project.key, str(project.label_studio_id))]
    if len(matches) != 1:
        fault = f"several projects have the number {name}" if matches else f"there is no project {name}"
        choices = ", ".join(project.key for project in matches or known)
        raise PyramidError(f"{fault}: choose one of {choices}" if known else f"{fault}: none is connected yet")
    return matches[0]


def versions_of(
    session: Session, key: str, *where: ColumnElement[bool], most: int | None = None, skip: int = 0
) -> list[VersionRow]:
    """Newest first."""
    query = select(VersionRow).where(VersionRow.project == key, *where)
    return list(session.scalars(query.order_by(VersionRow.number.desc()).offset(skip).limit(most)))


def kept_versions(session: Session, project: str) -> list[VersionRow]:
    """Those that still have a folder, newest first."""
    return versions_of(session, project, ~VersionRow.pruned)


def base_of(session: Session, project: str, number: int) -> int:
    """The imported version that this one is, or continues; or 0."""
    query = select(VersionRow.lineage["base"].as_integer()).filter_by(project=project, number=number)
    return session.scalar(query) or 0


def next_version_number(session: Session, project: str) -> int:
    return 1 + sum(row.number for row in versions_of(session, project, most=1))


def version_numbers(session: Session, project: str | None, but_decided: Collection[str]) -> list[int]:
    """Those of one project or else of any, highest first."""
    query = select(VersionRow.number).where(VersionRow.decision.not_in(but_decided)).distinct()
    return sorted(session.scalars(query.where(VersionRow.project == project) if project else query), reverse=True)


def job_rows(session: Session, *where: ColumnElement[bool]) -> list[JobRow]:
    """Longest waiting first."""
    return list(session.scalars(select(JobRow).where(*where).order_by(JobRow.due_at.nulls_first())))


def downloads_of(session: Session, project: str) -> list[DownloadRow]:
    """Oldest first."""
    return list(session.scalars(select(DownloadRow).filter_by(project=project).order_by(DownloadRow.asked_at)))


def workers_seen(session: Session, since: float) -> list[WorkerRow]:
    return list(session.scalars(select(WorkerRow).where(WorkerRow.seen_at >= since)))


def delete_workers(session: Session, unseen_since: float) -> None:
    session.execute(delete(WorkerRow).where(WorkerRow.seen_at < unseen_since))
