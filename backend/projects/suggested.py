"""What was suggested for each task, kept so that it can be compared with what is submitted."""

import time
from collections.abc import Mapping
from dataclasses import astuple
from enum import StrEnum

from sqlalchemy.orm import Session

from ...model.learning.edits import Edits, count_detail_edits, count_edits
from ...model.suggest.record import outcomes
from ...model.text import Span
from ..labelstudio.details import written_details
from ..labelstudio.results import Region, Suggestion, regions
from ..store import AnnotationRow, SuggestionRow, by_id

_REGION_FIELDS = 4  # a row of `written_details`, which is stored in the same list, has more


class Origin(StrEnum):
    LIVE = "live"  # for a task that someone has opened
    BULK = "bulk"  # for one of many tasks in a request
    RANKING = "ranking"
    UNREAD = "unread"  # a request was too large to reach the task, so a worker is to fill it in


def record(session: Session, project: str, version: int, by_task: Mapping[int, Suggestion], origin: Origin) -> None:
    """A ranking's suggestion does not replace one that Label Studio asked for, which someone may be looking at."""
    rows = by_id(session, SuggestionRow, project, by_task)
    for task, suggestion in by_task.items():
        row = rows.get(task) or SuggestionRow(project=project, id=task)
        if origin is not Origin.RANKING or row.origin not in (Origin.LIVE, Origin.BULK):
            row.version, row.origin, row.made_at = version, origin, time.time()
            row.regions = [*regions(suggestion.result), *written_details(suggestion.result)]
            row.withheld, row.proposals = suggestion.withheld, list(suggestion.proposals) or None
            session.add(row)


def measure(row: AnnotationRow) -> None:
    """Count the edits that lie between the annotation and what was suggested for it, and what each source got right."""
    row.edits = row.outcomes = None
    if row.suggested is not None and row.submitted and not row.skipped:
        before: list[Region] = [each for each in row.suggested if len(each) == _REGION_FIELDS]
        details = (tuple(each) for each in row.suggested if len(each) > _REGION_FIELDS)
        after = regions(row.result)
        labels = count_detail_edits(details, written_details(row.result))
        for text in {region[0] for region in (*before, *after)}:
            spans = ([Span(*region[1:]) for region in side if region[0] == text] for side in (before, after))
            for label, edits in count_edits(*spans).items():
                labels[label] = labels.get(label, Edits()) + edits
        kept = set(after)
        judged = (
            (source, region[3], context, tuple(region) in kept) for *region, source, context in row.proposals or ()
        )
        row.outcomes = outcomes(judged) or None
        row.edits = {label: astuple(edits) for label, edits in labels.items()}
