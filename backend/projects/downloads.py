"""What a lead has ordered for download: waiting, made, and cleared away."""

import secrets
import shutil
import time
from pathlib import Path
from typing import Literal

from pydantic import BaseModel
from sqlalchemy.orm import Session

from ...model.errors import PyramidError
from ..settings import Settings
from ..store import Database, DownloadRow, JobRow, ProjectRow, queries
from . import jobs
from .job_kinds import JobKind

KEPT = 10  # of a project, whether made or waiting
KEPT_HOURS = 24


class Order(BaseModel, frozen=True):
    kind: Literal["dataset", "model", "report", "phrases"]  # the last are those most worth deciding
    format: str = "jsonl"  # this and the next four are for the data, as in `export`
    everything: bool = False
    flat: bool = False
    split: str | None = None
    group_by: str | None = None
    names: bool = False  # these two are for the report
    quotes: bool = False


def order(session: Session, project: ProjectRow, wanted: Order) -> None:
    """To order what is still waiting, as by a double click, changes nothing."""
    queue, fields = waiting(session, project.key), wanted.model_dump(exclude_defaults=True)
    if any(row.wanted == fields for row in queue):
        return
    if len(queue) >= KEPT:
        raise PyramidError(f"{KEPT} downloads are waiting already: cancel one, or wait until one is ready")
    session.add(DownloadRow(project=project.key, id=secrets.token_hex(8), asked_at=time.time(), wanted=fields))
    project.note("order")


def waiting(session: Session, key: str) -> list[DownloadRow]:
    """In the order in which they are made."""
    return [row for row in queries.downloads_of(session, key) if row.made_at is None]


def find(session: Session, key: str, id_: str) -> DownloadRow | None:
    return session.get(DownloadRow, (key, id_)) if id_.isalnum() else None


def remove(session: Session, project: ProjectRow, id_: str) -> None:
    """`clear` then deletes its file."""
    if row := find(session, project.key, id_):
        if waiting(session, project.key)[:1] == [row]:
            project.note("cancellation")
        session.delete(row)


def withdraw(session: Session, project: ProjectRow) -> None:
    """For when any may hold what is erased. One that is being made starts over. `clear` then deletes the files."""
    for row in queries.downloads_of(session, project.key):
        if row.made_at:
            session.delete(row)
    if job := session.get(JobRow, (project.key, JobKind.DELIVER)):
        jobs.start_over(job)


def finish(session: Session, settings: Settings, asked: DownloadRow, file: Path | None, notes: list[str]) -> None:
    """Move its file into place. With no file it has failed."""
    row, folder = session.get_one(DownloadRow, (asked.project, asked.id)), folder_of(settings, asked.project, asked.id)
    row.made_at, row.notes = time.time(), notes
    if file:
        folder.mkdir(exist_ok=True)
        row.name, row.size = file.name, file.replace(folder / file.name).stat().st_size


def folder_of(settings: Settings, key: str, name: str) -> Path:
    """That of a download, by its id; or the one in which it is made, by the token of the worker's lease."""
    return settings.downloads_dir(key) / name


def file_of(settings: Settings, row: DownloadRow) -> Path:
    return folder_of(settings, row.project, row.id) / str(row.name)


def clear(settings: Settings, database: Database, key: str) -> None:
    """Delete old downloads, and the files of withdrawn ones and of dead workers. Meanwhile none can be finished."""
    with database.write() as session:
        if not session.get(ProjectRow, key, with_for_update=True):
            return
        rows, job = queries.downloads_of(session, key), session.get(JobRow, (key, JobKind.DELIVER))
        used = {job and job.lease}
        for row in rows:
            if row.made_at and (row not in rows[-KEPT:] or row.made_at < time.time() - KEPT_HOURS * 3600):
                session.delete(row)
            else:
                used.add(row.id)
        for folder in settings.downloads_dir(key).glob("*"):
            if folder.name not in used:
                shutil.rmtree(folder, ignore_errors=True)
