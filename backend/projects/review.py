"""A project's stored review as a lead is shown it, and dismissing its findings."""

import time
from collections.abc import Iterable, Iterator
from typing import Any

from sqlalchemy.orm import Session

from ...model import constants
from ...model.errors import PyramidError
from ...model.review.disputes import shown_dispute
from ...model.review.findings import Finding, in_context
from ..labelstudio.config import ConfigError
from ..labelstudio.options import AFFECT_QUALITY, changed_options, parse_options
from ..store import DecisionRow, FindingRow, JobRow, ProjectRow, ReviewRow, changed_task_ids, labelled_tasks, reviews
from . import workers
from .curation import evidence_of
from .job_kinds import JobKind
from .schema import LabelSchema

_NONE: dict[str, Any] = {"annotators": [], "forecast": None, "lacking_examples": {}, "blind": None, "confusion": []}
_NOT_SUMMARISED = "settings", "confusion", "quality", "unlisted_disputes", "decisions"


def summary(session: Session, project: ProjectRow) -> dict[str, Any]:
    """All but the findings and the disputes themselves, and the confusion."""
    row, weights = _row(session, project), {abs(who): at for who, at in evidence_of(project).careless.items()}
    stored = {key: value for key, value in (row.summary if row else _NONE).items() if key not in _NOT_SUMMARISED}
    return stored | {
        "annotators": [each | {"weight": weights.get(each["id"], 1)} for each in stored["annotators"]],
        **counts(session, project),
        "reviewed_at": row and row.made_at,
        "message": _message(session, project, row),
    }


def in_full(session: Session, project: ProjectRow, skip: int = 0, most: int | None = None) -> dict[str, Any]:
    row = _row(session, project)
    findings = reviews.standing_findings(session, project.key, skip, most) if row else []
    disputes = reviews.standing_findings(session, project.key, skip, most, disputes=True) if row else []
    texts = _texts(session, project, [*findings, *disputes])
    return summary(session, project) | {
        "findings": list(_in_context(findings, texts)),
        "disputes": [shown_dispute(each, texts[each["key"]]) for each in disputes if each["key"] in texts],
        "confusion": confusion(session, project),
    }


def confusion(session: Session, project: ProjectRow) -> list[dict[str, Any]]:
    """Without the examples from tasks that have changed since."""
    if not (row := _row(session, project)):
        return []
    changed, pairs = set(changed_task_ids(session, project.key, row.revision)), row.summary["confusion"]
    examples = [each for pair in pairs for each in pair["examples"] if each["task"] not in changed]
    texts = _texts(session, project, examples)
    return [
        pair | {"examples": [*_in_context(filter(examples.__contains__, pair["examples"]), texts)]} for pair in pairs
    ]


def dismiss(session: Session, project: ProjectRow, id_: str) -> None:
    """Say that the annotation is right here. No later review lists that place again, or counts it as an error."""
    row = session.get(FindingRow, (project.key, id_)) if id_.isalnum() else None
    if row is None or row.is_dispute:
        raise PyramidError(f"project {project.key} has no finding {id_!r}: a later review may have dropped it")
    if row.decided_by and session.get(DecisionRow, (project.key, row.decided_by)):
        raise PyramidError(f"a decision has already settled that place in task {row.task_id}: undo that first")
    row.dismissed = True
    project.note("dismissal")


def undismiss(session: Session, project: ProjectRow, id_: str) -> None:
    """One from an earlier review may be out of date, so it is left to the next review to find it again."""
    if (row := session.get(FindingRow, (project.key, id_)) if id_.isalnum() else None) and row.dismissed:
        row.dismissed = False
        if row.score == reviews.OUTDATED:
            session.delete(row)
        project.note("dismissal")


def dismissed(session: Session, project: ProjectRow, skip: int, most: int) -> list[Finding]:
    """By task. One whose text is gone has no words."""
    findings = reviews.dismissed_findings(session, project.key, skip, most)
    texts = _texts(session, project, findings)
    return [in_context(each, texts.get(each["key"], "")) for each in findings]


def counts(session: Session, project: ProjectRow) -> dict[str, int]:
    row = _row(session, project)
    return {
        "open_findings": reviews.count_findings(session, project.key) if row else 0,
        "open_disputes": _count_disputes(session, row) if row else 0,
    }


def finds_nothing(review: dict[str, Any]) -> bool:
    """Whether a review that is up to date, and was able to judge, lists no error."""
    return not (review["open_findings"] or review.get("message") or review.get("caution"))


def tasks_for_the_tab(session: Session, project: ProjectRow) -> list[int]:
    wanted = _row(session, project) and parse_options(project.options).review_tab
    return reviews.flagged_tasks(session, project.key, constants.TAB_TASKS) if wanted else []


def _count_disputes(session: Session, row: ReviewRow) -> int:
    return reviews.count_findings(session, row.project, disputes=True) + int(row.summary.get("unlisted_disputes", 0))


def _row(session: Session, project: ProjectRow) -> ReviewRow | None:
    return session.get(ReviewRow, project.key) if parse_options(project.options).review_annotations else None


def _message(session: Session, project: ProjectRow, row: ReviewRow | None) -> str | None:
    """Why the review is not up to date, if it is not."""
    job = session.get(JobRow, (project.key, JobKind.REVIEW))
    if not parse_options(project.options).review_annotations:
        return 'The review is turned off by "review_annotations": false'
    if job and job.lease_until > time.time():
        return "A review is under way"
    if (taken := workers.kinds_taken(session)) and JobKind.REVIEW not in taken:
        return "No worker takes review jobs: start `pyramid-ner worker --jobs review`"
    if row is None:
        return f"There is no review yet. The first follows a training, once there are {constants.SPANS_TO_REVIEW} spans"
    if changed_task_ids(session, project.key, row.revision, most=1):
        return "Tasks have changed since the review: Start Training brings it up to date"
    if row.summary.get("decisions", 0) != project.count("decision"):
        return "Decisions have changed since the review: Start Training brings it up to date"
    if row.summary.get("settings", {}) != changed_options(project.options, AFFECT_QUALITY):
        return "The settings have changed since the review, so the quality is about to be measured again"
    return None


def _texts(session: Session, project: ProjectRow, places: Iterable[Finding]) -> dict[str, str]:
    try:
        schema = LabelSchema.of(project)
    except ConfigError:
        return {}
    tasks = labelled_tasks(session, project.key, sorted({each["task"] for each in places}))
    return {text.key: text.text for text in schema.read(tasks)}


def _in_context(places: Iterable[Finding], texts: dict[str, str]) -> Iterator[Finding]:
    return (in_context(each, texts[each["key"]]) for each in places if each["key"] in texts)
