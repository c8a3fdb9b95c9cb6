"""The rows that a project's scorer is fitted to: what was proposed for each task, and what its annotators kept."""

from collections.abc import Collection
from itertools import islice

from sqlalchemy.orm import Session

from ...model import constants
from ...model.scoring.fitting import Row, Rows
from ..store import ProjectRow, latest_ids, reviews
from ..store.sources import judged_proposals, sources_of
from .curation import evidence_of


def rows_of(session: Session, project: ProjectRow, tasks: Collection[int]) -> dict[int, Rows]:
    """Of those tasks that have any. One that was annotated with no suggestion of ours gets them from the review."""
    found = proposed_rows(session, project, tasks)
    if lacking := set(tasks) - found.keys():
        reviewed_at = reviews.made_at(session, project.key)
        if reviewed_at and all(row.added_at <= reviewed_at for row in sources_of(session, project.key)):
            for task, rows in reviews.scorer_rows(session, project.key, lacking):
                found.setdefault(task, []).extend(rows)
    return {task: Rows(rows) for task, rows in found.items() if rows}


def proposed_rows(session: Session, project: ProjectRow, tasks: Collection[int]) -> dict[int, list[Row]]:
    """Doubted work proves nothing, and nor does what a replaced source proposed."""
    since = {row.name: row.added_at for row in sources_of(session, project.key)} if project.sources_revision else {}
    evidence, found = evidence_of(project), dict[int, list[Row]]()
    for row in judged_proposals(session, project.key, tasks):
        is_current = all(row.stored_at >= since.get(name, 0) for _, names, *_ in row.proposals for name in names)
        rows = [Row(features, is_kept) for _, _, features, is_kept in row.proposals if features]
        if rows and is_current and evidence.trusts(row.task_id, row):
            found.setdefault(row.task_id, []).extend(rows)
    return found


def latest_rows(session: Session, project: ProjectRow) -> dict[str, Rows]:
    """By task, newest first."""
    tasks = [*islice(latest_ids(session, project.key), constants.SCORED_TASKS)]
    rows = rows_of(session, project, tasks)
    return {str(task): rows[task] for task in tasks if task in rows}
