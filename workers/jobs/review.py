"""Reviewing a project's annotations. It takes several trainings."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from sqlalchemy.orm import Session

from ...backend.labelstudio.options import AFFECT_QUALITY, changed_options
from ...backend.projects import curation, decisions
from ...backend.projects.job_kinds import Request
from ...backend.projects.schema import LabelSchema
from ...backend.store import ProjectRow, ReviewRow, efforts_of, labelled_tasks, reviews
from ...backend.store.vocabularies import vocabulary_of
from ...model import constants
from ...model.batches import batches
from ...model.errors import PyramidError
from ...model.learning.documents import is_held_out
from ...model.learning.edits import Edits
from ...model.review.annotations import AnnotatedText, Effort, Reading
from ...model.review.concepts import unknown_concepts
from ...model.review.cross_validation import awaiting_review, cross_validate, is_enough, next_turn
from ...model.review.outlook import forecast
from ...model.review.run import Conclusion, among_people, conclude, trusted_of
from ...model.scoring.fitting import Row
from ...model.text.spans import sort_of
from .. import open_tasks
from ..context import JobContext, UnfinishedError
from ..measuring import measures

T = TypeVar("T")

_ROWS_IN_A_TRANSACTION = 100


def run(job: JobContext) -> None:
    """One turn. If texts still await review after it, the next is due at once."""
    with job.write() as (_, project):
        project.review_request = Request.RUNNING if project.review_request == Request.DUE else project.review_request
    schema = LabelSchema.of(project)
    if schema.options.review_annotations and not _turn(job, project, schema):
        raise UnfinishedError
    with job.write() as (_, project):
        if project.review_request == Request.RUNNING:
            project.review_request = None


def _turn(job: JobContext, project: ProjectRow, schema: LabelSchema) -> bool:
    """Returns whether every text has been read."""
    key, settings = project.key, job.settings
    evidence, curated = curation.evidence_of(project), curation.curation_of(project)
    with job.database.read() as session:
        labelled = schema.read(labelled_tasks(session, key))
        at_work = {each.annotator for text in labelled for each, _ in text.annotations if each.submitted}
        texts = [text.for_review(evidence, at_work) for text in labelled]
        efforts, verdicts = _efforts(session, key, texts), decisions.verdicts(session, key)
        stored, earlier = reviews.readings(session, key), session.get(ReviewRow, key)
        vocabulary = vocabulary_of(session, key)
    unknown = [*unknown_concepts(texts, vocabulary)] if vocabulary else []
    if not (is_enough(texts) or earlier or unknown or any(text.ballots[1:] or text.decisions for text in texts)):
        return True
    texts = among_people(texts, schema.options.weigh_annotators)
    readings, turn = dict(stored) if is_enough(texts) else {}, None
    before, news = earlier.summary if earlier else {}, project.count("import", "phrase")
    quality = before.get("quality", {})
    # Only new folds can read tasks that were imported since, or learn the phrases that were decided.
    starts_anew = project.review_request and quality.get("news", 0) != news
    if is_enough(texts) and (chosen := next_turn(texts, {} if starts_anew else readings)):
        preset = job.preset(project, (text.merged.text for text in texts)).preset
        sample = open_tasks.for_quality(job, schema)
        with job.caching([*(text.merged for text in chosen), *sample]):
            waiting_texts = [each.text for each in sample]
            turn = cross_validate(
                chosen, preset, settings.device, settings.cache, job.report, curated.is_test, waiting_texts
            )
        readings, quality = readings | turn.readings, quality | {"news": news}
    waiting = {text.key for text in awaiting_review(texts, readings)}
    readings = {text.key: readings[text.key] for text in texts if text.key not in waiting}
    found = conclude(texts, readings, efforts, verdicts, schema.options.weigh_annotators, job.report)
    weights = {who if who in at_work else -who: at for who, at in found.review.weights.items()}
    found = found._replace(review=replace(found.review, weights=weights, findings=[*unknown, *found.review.findings]))
    trusted = trusted_of(texts, found.review)
    gain = forecast(trusted, turn, texts) if turn else before.get("forecast")
    names = {each["id"]: each["name"] for each in before.get("annotators", ())} | _names(job)
    measured = measures(job, project, trusted, readings, turn.of_open_texts if turn else ())
    summary = found.review.summary(names, gain, schema.labels) | {
        "quality": quality | measured.summary,
        "decisions": project.count("decision"),
        "settings": changed_options(project.options, AFFECT_QUALITY),
        "unlisted_disputes": len(found.disputes[constants.FINDINGS_KEPT :]),
    }
    _store_readings(job, turn.readings if turn else {}, stored.keys() - {text.key for text in texts})
    has_voted = bool(turn and any(text.ballots[1:] and text.key in turn.readings for text in texts))
    _publish(job, project.revision, found, summary, measured.rows, has_voted)
    return not (waiting and turn)


def _efforts(session: Session, key: str, texts: Sequence[AnnotatedText]) -> list[Effort]:
    words, held_out = Counter[int](), dict[int, bool]()
    for text in texts:
        words[text.task] += text.merged.words
        held_out.setdefault(text.task, is_held_out(text.merged.text))
    counted = {annotation.id for text in texts for annotation in text.annotations}
    return [
        Effort(annotator, words[task], seconds, edits if edits is None else _total(edits), held_out[task], blind)
        for id_, task, annotator, seconds, edits, blind in efforts_of(session, key)
        if id_ in counted
    ]


def _total(by_label: Mapping[str, Sequence[int]]) -> Edits:
    """Of the spans alone, as only those are reviewed."""
    return sum((Edits(*counts) for name, counts in by_label.items() if sort_of(name) == "span"), Edits())


def _names(job: JobContext) -> dict[int, str]:
    if job.settings.label_studio:
        with suppress(PyramidError), job.label_studio() as (studio, _):  # the sync reports what is in the way
            return studio.user_names()
    return {}


def _store_readings(job: JobContext, new: Mapping[str, Reading], gone: set[str]) -> None:
    for part in _parts(new):
        with job.bulk_write() as (session, project):
            reviews.store_readings(session, project.key, part)
    for keys in _parts(dict.fromkeys(gone)):
        with job.bulk_write() as (session, project):
            reviews.delete_readings(session, project.key, keys)


def _publish(
    job: JobContext,
    revision: int,
    found: Conclusion,
    summary: dict[str, Any],
    rows: Mapping[str, list[Row]],
    has_voted: bool,
) -> None:
    """`revision` is the project's from before its tasks were read. `has_voted` is whether the model has voted anew."""
    review, most = found.review, constants.FINDINGS_KEPT
    with job.database.read() as session:
        before = reviews.mended(session, job.lease.project)
    keys = (key for key in before.keys() | review.mended.keys() if before.get(key) != review.mended.get(key))
    changes = {key: review.mended.get(key) for key in keys}
    for part in _parts(changes):
        with job.bulk_write() as (session, project):
            reviews.store_mended(session, project.key, part)
    with job.bulk_write() as (session, project):
        reviews.replace_scorer_rows(session, project.key, rows)
    with job.write() as (session, project):
        reviews.replace_findings(session, project.key, [*review.findings[:most], *found.disputes[:most]])
        session.merge(ReviewRow(project=project.key, made_at=time.time(), revision=revision, summary=summary))
        if has_voted or found.rates != curation.curation_of(project).rates:
            project.revision += 1
            project.note("vote")
        curation.change(project, weights=review.weights, rates=found.rates)
        if changes and curation.evidence_of(project).careless:
            project.note("mending")
        project.note("review")
    if project.count("decision"):
        decisions.settle(job.database, project.key)


def _parts(rows: Mapping[str, T]) -> Iterator[dict[str, T]]:
    return map(dict, batches(rows.items(), lambda _: 1, _ROWS_IN_A_TRANSACTION))
