"""The rows that a project's scorer is fitted to: what was proposed for each task, and what its annotators kept."""

from collections import defaultdict
from collections.abc import Collection
from itertools import islice

from sqlalchemy.orm import Session

from ...model import constants
from ...model.scoring.fitting import Row, Rows
from ..labelstudio.options import parse_options
from ..store import ProjectRow, latest_ids
from ..store.sources import judged_proposals, sources_of
from .curation import curation_of


def rows_of(session: Session, project: ProjectRow, tasks: Collection[int]) -> dict[int, Rows]:
    """Of those tasks that have any. Suspect work proves nothing, and nor does what a replaced source proposed."""
    since = {row.name: row.added_at for row in sources_of(session, project.key)}
    ignored = {*curation_of(project).weights, *parse_options(project.options).leave_out_annotators}
    found = defaultdict[int, list[Row]](list)
    for task, stored_at, annotator, proposals in judged_proposals(session, project.key, tasks):
        is_current = all(stored_at >= since.get(name, 0) for _, names, *_ in proposals for name in names)
        if is_current and annotator not in ignored:
            found[task] += [Row(features, is_kept) for _, _, features, is_kept in proposals]
    return {task: Rows(rows) for task, rows in found.items()}


def latest_rows(session: Session, project: ProjectRow) -> dict[str, Rows]:
    """By task, newest first."""
    tasks = [*islice(latest_ids(session, project.key), constants.SCORED_TASKS)]
    rows = rows_of(session, project, tasks)
    return {str(task): rows[task] for task in tasks if task in rows}
