"""What was suggested for each task, kept so that it can be compared with what is submitted."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple
from enum import StrEnum
from functools import partial
from typing import Any

from sqlalchemy.orm import Session

from ...model.learning.edits import Edits, count_detail_edits, count_edits
from ...model.scoring.features import Features
from ...model.suggest.recommender import Suggested
from ...model.suggest.record import credited, outcomes
from ...model.text import Span
from ...model.text.spans import sort_of
from ..labelstudio.config import on_offer, parse_config
from ..labelstudio.details import as_choices, detail_results, is_served, written_details
from ..labelstudio.object_tag import Config
from ..labelstudio.results import Region, Suggestion, labelling, regions
from ..labelstudio.text_object import TextObject
from ..store import AnnotationRow, ProjectRow, SuggestionRow, TaskRow, by_id

_REGION_FIELDS = 4  # a row of `written_details`, which is stored in the same list, has more or fewer


class Origin(StrEnum):
    LIVE = "live"  # for a task that someone has opened
    BULK = "bulk"  # for one of many tasks in a request
    RANKING = "ranking"
    UNREACHED = "unread"  # a request was too large to reach the task, so a worker is to fill it in


def proposals_of(shown: TextObject, found: Suggested) -> Iterator[tuple[Any, ...]]:
    """Each span and detail that was proposed: as results write it, the sources that answer for it, and its features."""
    for each in found.candidates:
        if not shown.crosses_a_border(each.span) and (region := shown.written(each.span)):
            yield region, credited(each), _rounded(each.features)
    for detail, features in found.details:
        drawn = shown.to_results(detail.spans)
        for written in written_details(as_choices([*drawn, *detail_results(shown, drawn, [detail])], [shown.tag])):
            yield written, [], _rounded(features)


def _rounded(features: Features) -> Features:
    return {name: round(value, 3) for name, value in features.items()}


def _config(project: ProjectRow | None) -> Config:
    if not (project and on_offer(project.label_config)):
        return ()
    return parse_config(project.label_config, bool(project.vocabulary))


def record(
    session: Session, project: str, version: int, by_task: Mapping[int, Suggestion], origin: Origin
) -> list[int]:
    """Returns the tasks but those that are forgotten, of which nothing is kept.

    A ranking's suggestion does not replace one that Label Studio asked for, which someone may be looking at.

    What is proposed for a task that has been annotated says nothing of the sources, as the memory knows its spans.
    """
    rows, annotated = by_id(session, SuggestionRow, project, by_task), by_id(session, TaskRow, project, by_task)
    kept = [task for task in by_task if not (task in annotated and annotated[task].forgotten)]
    config = _config(session.get(ProjectRow, project))
    for task in kept:
        suggestion, row = by_task[task], rows.get(task) or SuggestionRow(project=project, id=task)
        if origin is not Origin.RANKING or row.origin not in (Origin.LIVE, Origin.BULK):
            row.version, row.origin, row.made_at = version, origin, time.time()
            result = as_choices(suggestion.result, config)
            row.regions = [*regions(result), *written_details(result)]
            row.withheld = suggestion.withheld
            row.proposals = None if task in annotated else list(suggestion.proposals) or None
            session.add(row)
    return kept


def measure(row: AnnotationRow, project: ProjectRow) -> None:
    """Count the edits that lie between the annotation and what was suggested for it, and judge each proposal."""
    row.edits = row.outcomes = None
    if row.suggested is not None and row.submitted and not row.skipped:
        before: list[Region] = [each for each in row.suggested if len(each) == _REGION_FIELDS]
        details = (tuple(each) for each in row.suggested if len(each) != _REGION_FIELDS)
        result = as_choices(row.result, config := _config(project))
        after, own_details = regions(result), written_details(result, partial(is_served, config))
        labels = count_detail_edits(details, own_details)
        for text in {region[0] for region in (*before, *after)}:
            spans = ([Span(*region[1:]) for region in side if region[0] == text] for side in (before, after))
            for label, edits in count_edits(*spans).items():
                labels[label] = labels.get(label, Edits()) + edits
        kept = {*after, *own_details}
        judged = [(what, names, features, tuple(what) in kept) for what, names, features, *_ in row.proposals or ()]
        row.proposals = judged or None
        row.outcomes = outcomes((name, what[3], right) for what, names, _, right in judged for name in names) or None
        row.edits = {label: astuple(edits) for label, edits in labels.items()}


def concepts_taken_away(suggested: Sequence[Any], result: Sequence[Any]) -> dict[tuple[Any, ...], str]:
    """By a `Region` less its label: the suggested id that it no longer has, unless the region was drawn by hand."""

    def concepts(details: Sequence[Any]) -> set[tuple[tuple[Any, ...], str]]:
        own = (each for each in details if len(each) != _REGION_FIELDS and sort_of(each[0]) == "concept")
        return {(tuple(place), id_) for _, *place, _, id_ in own}

    taken = concepts(suggested) - concepts(written_details(result))
    kept = {each[:-1] for each in regions(each for each in labelling(result) if each.get("origin") != "manual")}
    return {place: id_ for place, id_ in taken if place in kept}
