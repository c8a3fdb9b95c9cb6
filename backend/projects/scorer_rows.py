"""The rows that a project's scorer is fitted to: what was proposed for each task, and what its annotators kept."""

from collections import defaultdict
from collections.abc import Collection
from itertools import islice

from sqlalchemy.orm import Session

from ...model import constants
from ...model.scoring.fitting import Row, Rows
from ..store import ProjectRow, latest_ids
from ..store.sources import judged_proposals, sources_of
from .curation import evidence_of


def rows_of(session: Session, project: ProjectRow, tasks: Collection[int]) -> dict[int, Rows]:
    """Of those tasks that have any. Doubted work proves nothing, and nor does what a replaced source proposed."""
    since = {row.name: row.added_at for row in sources_of(session, project.key)}
    evidence, found = evidence_of(project), defaultdict[int, list[Row]](list)
    for row in judged_proposals(session, project.key, tasks):
        is_current = all(row.stored_at >= since.get(name, 0) for _, names, *_ in row.proposals for name in names)
        if is_current and evidence.trusts(row.task_id, row):
            found[row.task_id] += [Row(features, is_kept) for _, _, features, is_kept in row.proposals]
    return {task: Rows(rows) for task, rows in found.items()}


def latest_rows(session: Session, project: ProjectRow) -> dict[str, Rows]:
    """By task, newest first."""
    tasks = [*islice(latest_ids(session, project.key), constants.SCORED_TASKS)]
    rows = rows_of(session, project, tasks)
    return {str(task): rows[task] for task in tasks if task in rows}
