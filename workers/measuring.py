"""The part of a review that scores what its models found, to measure the project's quality and to fit the scorer."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..backend.projects.curation import curation_of
from ..backend.projects.schema import LabelSchema
from ..backend.projects.scorer_rows import proposed_rows
from ..backend.store import ProjectRow
from ..model import constants
from ..model.batches import take
from ..model.review.annotations import AnnotatedText, Reading
from ..model.review.quality import by_threshold, measure, replay, shift_between
from ..model.scoring.fitting import Row
from ..model.text import trimmed_spans
from .context import JobContext


class Measures(NamedTuple):
    summary: dict[str, Any]  # `measured`; and `shift`, if open tasks were read
    rows: dict[str, list[Row]]  # by key, for the texts that were annotated with no suggestion of ours


def measures(
    job: JobContext,
    project: ProjectRow,
    trusted: Sequence[AnnotatedText],
    readings: Mapping[str, Reading],
    of_open_texts: Sequence[tuple[str, Reading]],
) -> Measures:
    """`trusted` are oldest first, and merged without the model's vote."""
    is_test, serve = curation_of(project).is_test, job.recommenders.serving(project, LabelSchema.of(project))
    recommender = serve(None, [each.merged for each in reversed(trusted) if not is_test(each.merged.text)])
    texts = take(reversed(trusted), lambda each: each.merged.words, constants.REPLAYED_FOR_QUALITY)
    documents, own = [each.merged for each in texts], [readings[each.key] for each in texts]
    replayed = replay(recommender, zip((each.text for each in documents), own, strict=True), job.report)
    summary: dict[str, Any] = {"measured": measure(documents, [each.task for each in texts], own, replayed)}
    if summary["measured"]:
        summary["measured"]["thresholds"] = by_threshold(recommender, documents, replayed)
    if of_open_texts:
        summary["shift"] = shift_between(replayed, replay(recommender, of_open_texts, job.report))
    latest = {each.task for each in texts[: constants.SCORED_TASKS]}
    with job.database.read() as session:
        lacking = latest - proposed_rows(session, project, latest).keys()
    rows = {}
    for text, found in zip(texts, replayed, strict=True):
        if text.task in lacking and not is_test(text.merged.text):
            kept, asked = (
                trimmed_spans(text.merged),
                (c for c in found.candidates if c.span.label not in text.merged.unknown),
            )
            rows[text.key] = [Row(features, span in kept) for span, features in asked]
    return Measures(summary, rows)
