"""Which version serves: publishing, rolling back and pruning."""

import shutil
from pathlib import Path

from sqlalchemy.orm import Session

from ...model import PyramidError, constants
from ..settings import Settings, version_name
from ..store import Database, JobRow, ProjectRow, VersionRow, queries

_DAY = 86_400
NEVER_SERVED = ("rejected", "held", "unfinished")


def suggestion_name(project: ProjectRow, number: int | None = None) -> str:
    """The name that Label Studio knows our suggestions by: "v3", and "v3-57" after changes that v3 has not seen.

    It asks about a task again only when this changes, and then keeps one more row. So it changes exactly when the
    suggestions may have. `number` is that of a version which stands in for the current one.
    """
    name = version_name(project.version if number is None else number)
    is_plain = project.revision == project.plain_revision and number in (None, project.version)
    return name if is_plain and not project.was_erased else f"{name}-{project.revision}"


def publish(
    session: Session, settings: Settings, project: ProjectRow, version: VersionRow, aside: Path, judged_against: int
) -> None:
    """Number a saved model and name its folder. It serves unless it was rejected, or another was chosen since."""
    version.project, version.number = project.key, queries.next_version_number(session, project.key)
    folder = settings.version_dir(project.key, version.number)
    shutil.rmtree(folder, ignore_errors=True)  # left by a worker that died before its commit
    aside.rename(folder)
    if (project.pinned or project.version != judged_against) and version.decision != "rejected":
        version.decision, version.reason = "held", f"{version_name(project.version)} was chosen while it was trained"
    session.add(version)
    if version.decision not in NEVER_SERVED:
        project.version, project.plain_revision = version.number, project.revision


def earlier(session: Session, project: ProjectRow) -> list[int]:
    """The kept versions that served before the current one and were not rolled back from, newest first."""
    served = (row for row in queries.kept_versions(session, project.key) if row.decision not in NEVER_SERVED)
    return [row.number for row in served if row.number < project.version and not row.withdrawn]


def to_continue(session: Session, project: ProjectRow) -> int:
    """The version that the next round goes on from: the one that serves, unless its replacement is under way."""
    newest = queries.versions_of(session, project.key, most=1)
    under_way = (row for row in newest if row.decision == "unfinished" and not (row.pruned or row.withdrawn))
    return next((row.number for row in under_way), project.version)


def roll_back(session: Session, project: ProjectRow, number: int | None) -> None:
    """Serve that version, or else the one before the current, until `release`."""
    rows = queries.kept_versions(session, project.key)
    if number is None and not (number := next(iter(earlier(session, project)), None)):
        raise PyramidError(f"project {project.key} has no version before {version_name(project.version)}")
    if number not in (choices := [*(row.number for row in rows), 0]):
        names = ", ".join(map(version_name, choices))
        raise PyramidError(f"project {project.key} has no version {version_name(number)}: choose one of {names}")
    base = next((row.lineage.get("base") for row in rows if row.number == number), 0)
    for row in rows:
        is_undone = number < row.number <= project.version or row.decision == "unfinished"
        row.withdrawn = row.number not in (number, base) and (row.withdrawn or is_undone)
    project.best_version = 0  # the operator has said which is best
    project.pinned, project.plain_revision = True, project.plain_revision if number == project.version else -1
    project.version = number
    project.note("choice")


def fall_back(session: Session, project: ProjectRow, number: int) -> None:
    """Serve that version, or none for 0, until the next is trained. It ends any rollback."""
    roll_back(session, project, number)
    release(project)


def release(project: ProjectRow) -> None:
    project.pinned = False


def prune(session: Session, project: ProjectRow) -> None:
    """Mark old versions as pruned, so that `delete_unused` takes their folders."""
    rows = queries.kept_versions(session, project.key)
    served = [row for row in rows if row.decision not in NEVER_SERVED]
    trusted = [row for row in served if not row.withdrawn]
    days = {row.created_at // _DAY: row for row in reversed(trusted)}
    imported = [row for row in served if row.decision == "imported"]  # each may be the base of a later one
    latest = [*served[: constants.VERSIONS_KEPT], *trusted[: constants.VERSIONS_KEPT]]
    lasting = [*latest, *list(days.values())[-constants.DAYS_KEPT :], *imported, *rows[:1]]
    keep = {project.version, project.best_version, *(row.number for row in lasting)}
    for row in rows:
        if row.number not in keep:
            mark_pruned(row)


def mark_pruned(row: VersionRow) -> None:
    row.pruned, row.lineage = True, {}


def workshop(settings: Settings, key: str, token: str) -> Path:
    """The folder in which the holder of a lease saves a model before it is published."""
    return settings.models_dir(key) / f"unpublished-{token}"


def delete_unused(settings: Settings, database: Database, key: str) -> None:
    """Delete the folders of pruned versions, and those that dead workers left. Meanwhile nobody can publish."""
    with database.write() as session:
        session.get(ProjectRow, key, with_for_update=True)
        used = {settings.version_dir(key, row.number) for row in queries.kept_versions(session, key)}
        jobs = queries.job_rows(session, JobRow.project == key)
        used |= {workshop(settings, key, job.lease) for job in jobs if job.lease}
        for folder in set(settings.models_dir(key).glob("*")) - used:
            shutil.rmtree(folder, ignore_errors=True)
