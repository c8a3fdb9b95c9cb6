"""`status`, `rollback`, `export` and `forget`: running a connected project."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ..backend.settings import Settings, load_settings, version_name
from ..formats.writers.output import Output
from ..model.errors import PyramidError
from . import options, writing
from .console import progress_bars, say, tell

if TYPE_CHECKING:
    from ..backend.store import Database

Project = Annotated[str, Option(help="The project's number, or its full name as `status` shows it.")]


def status(
    project: Annotated[str | None, Option(help="Show this project alone, in full.")] = None,
    data_dir: options.DataDir = None,
    as_json: options.Json = False,
) -> None:
    """Show each project's state, its scores, its annotators and the edits saved."""
    from ..backend.projects import workers
    from ..backend.projects.status import Statuses
    from ..backend.store import open_database
    from .report import print_statuses

    settings = load_settings(data_dir=data_dir)
    database = open_database(settings, create=False)
    statuses = Statuses(settings, database).read(project)
    with database.read() as session:
        trouble = workers.trouble(session)
    if as_json:
        print(json.dumps([status.as_dict() for status in statuses]))
    else:
        print_statuses(statuses, trouble, in_full=len(statuses) == 1)


def rollback(
    project: Project,
    to: Annotated[str | None, Option(help="The version to use, such as v7.", show_default="the one before")] = None,
    release: Annotated[bool, Option("--release", help="Resume training.")] = False,
    data_dir: options.DataDir = None,
) -> None:
    """Go back to an earlier version of a project's model. Training pauses until you run this with --release."""
    from ..backend.projects import versions
    from ..backend.projects.events import changing

    if release and to:
        raise PyramidError("give either --to or --release")
    with opened(project, data_dir) as (_, database, key), changing(database, key) as (session, row):
        if release:
            versions.release(row)
        else:
            versions.roll_back(session, row, _number(to) if to else None)
    until = "a better one is trained" if release else f"`pyramid-ner rollback --project {project} --release`"
    say(f"Project {key} serves {version_name(row.version)} until {until}.")


def export(
    project: Project,
    everything: Annotated[bool, Option("--all", help="Also write the open tasks, with the model's labels.")] = False,
    to: Annotated[writing.Target, writing.TO] = writing.Target["jsonl"],
    out: writing.Out = None,
    flat: writing.Flat = False,
    split: writing.Split = None,
    group_by: writing.GroupBy = None,
    version: Annotated[str | None, Option(help="Write this version (v7, or current) as a model folder.")] = None,
    data_dir: options.DataDir = None,
) -> None:
    """Write a project's annotations as a data set, or a version of its model as a folder.

    Several annotations of one task are merged by a vote. The project is not
    changed.
    """
    from ..backend.delivery.model_folder import write_version

    if version and not out:
        raise PyramidError("a version is a folder: name it with --out")
    if version and (everything or to != "jsonl" or flat or split or group_by):
        raise PyramidError("--all, --to, --flat, --split and --group-by are for data: leave them out with --version")
    with opened(project, data_dir) as (settings, database, key):
        if version and out:
            wanted = None if version == "current" else _number(version)
            replaces = (out / "encoders").is_dir()
            number = write_version(settings, database, key, wanted, out)
            if replaces:
                tell(f"warning: the model in {out} is replaced")
            say(f"Saved {version_name(number)} of project {key} in {out}.")
        else:
            _export_data(settings, database, key, writing.output_of(to, out, flat, split, group_by), everything)


def _export_data(settings: Settings, database: "Database", key: str, output: Output, everything: bool) -> None:
    from ..formats.writers import project

    with progress_bars(hidden=not everything or (not output.path and sys.stdout.isatty())) as progress:
        done = project.export(settings, database, key, output, everything=everything, progress=progress)
    for warning in done.omissions.warnings:
        tell(f"warning: {warning}")
    writing.tell_of(output, done.written, done.report)


def forget(
    project: Project,
    task: Annotated[list[int] | None, Option(min=0, max=2**63 - 1, help="A task's id. May be repeated.")] = None,
    everything: Annotated[bool, Option("--all", help="Erase the whole project, with its models.")] = False,
    data_dir: options.DataDir = None,
) -> None:
    """Erase tasks or a project from the backend, with every model version that has learned from them.

    This cannot be undone. Nothing is deleted in Label Studio.
    """
    from ..backend.projects import forgetting
    from ..backend.store import TaskRow, by_id
    from .erasing import report

    if bool(task) == everything:
        raise PyramidError("give either --task N or --all")
    with opened(project, data_dir) as (settings, database, key):
        if task:
            with database.read() as session:
                unknown = set(task) - by_id(session, TaskRow, key, task).keys()
            for number in sorted(unknown):
                tell(f"warning: task {number} has no annotation here. If you meant another task, that is still stored")
            cleared = forgetting.forget_tasks(settings, database, key, task)
            report(database, key, f"task {', '.join(map(str, task))}", cleared)
        else:
            report(database, key, f"project {key}", forgetting.forget_project(settings, database, key))
            tell("It stays erased until you run `connect` again. `disconnect` removes the backend from its settings.")


@contextmanager
def opened(project: str, data_dir: Path | None) -> Iterator[tuple[Settings, "Database", str]]:
    from ..backend.store import open_database, queries

    settings = load_settings(data_dir=data_dir)
    database = open_database(settings, create=False)
    with database.read() as session:
        key = queries.find_project(session, project).key
    yield settings, database, key


def _number(version: str) -> int:
    """Also of a name that Label Studio shows, such as v3-57."""
    if not (match := re.fullmatch(r"[vV]?([0-9]{1,18})|[vV]([0-9]{1,18})-(?:[0-9]+|unread)", version)):
        raise PyramidError(f"{version!r} is not a version: write one such as v7")
    return int(match[1] or match[2])
