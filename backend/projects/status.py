"""The state of each project, as `/api/projects`, the lead's pages and `status` report it."""

import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any, Literal

from sqlalchemy.orm import Session

from ...model import constants
from ...model.review.advice import about_annotators
from ..labelstudio.config import ConfigError
from ..labelstudio.messages import RANKED_SAMPLING
from ..labelstudio.options import parse_options
from ..settings import Settings, version_name
from ..store import Database, JobRow, ProjectRow, VersionRow, count_trainable, queries, storage_trouble
from . import review, sources, workers
from .job_kinds import JobKind
from .quality import quality_of
from .reports import Figures
from .schema import LabelSchema

State = Literal["idle", "queued", "training", "failed"]

ACTIVITIES = {
    JobKind.TRAIN: "training",
    JobKind.REVIEW: "checking the annotations",
    JobKind.RANK: "ordering the tasks",
    JobKind.ASK: "asking the sources",
    JobKind.FILL: "renewing suggestions",
    JobKind.REFINE: "learning from the open tasks",
}
_VERSIONS_LISTED = 30


@dataclass(frozen=True)
class Summary:
    project: str
    title: str
    annotations: int  # how many it can train on
    model_version: str
    state: State
    progress: dict[str, Any] | None  # of a running training: its stage, and how much of that is done of a total
    running: dict[str, dict[str, Any] | None]  # the same, or None, for each kind of job that is running
    rolled_back: bool
    waiting: int  # texts left for later rounds of training
    messages: list[str]

    @property
    def activity(self) -> str:
        """The state, in words that tell what is running."""
        doing = (words for kind, words in ACTIVITIES.items() if kind in self.running and self.state != "failed")
        return next(doing, {"idle": "up to date", "queued": "about to update"}.get(self.state, self.state))


@dataclass(frozen=True)
class VersionStatus:
    version: str
    created_at: float
    decision: str
    reason: str
    documents: int
    spans: int
    seconds: float
    scores: dict[str, Any] | None
    test_scores: dict[str, Any] | None
    pruned: bool


@dataclass(frozen=True)
class ProjectStatus(Summary):
    versions: list[VersionStatus]  # newest first
    work_saved: dict[str, Any]
    agreement: dict[str, dict[str, Any]]
    review: dict[str, Any]
    quality: dict[str, Any] | None
    sources: list[dict[str, Any]]
    test_texts: int

    def as_dict(self) -> dict[str, Any]:
        return vars(self) | {"versions": [*map(vars, self.versions)]}


class Statuses:
    """Keeps each project's figures between calls. Threads may share one."""

    def __init__(self, settings: Settings, database: Database) -> None:
        self._settings, self._database = settings, database
        self._figures: dict[str, Figures] = {}
        self._turn = threading.Lock()

    def read(self, name: str | None = None) -> list[ProjectStatus]:
        """Of all projects, or of the one named."""
        trouble = list(storage_trouble(self._settings, self._database))
        with self._turn, self._database.read() as session:
            projects = [queries.find_project(session, name)] if name else queries.all_projects(session)
            kept = self._figures if name else {}
            self._figures = kept | {each.key: self._figures.get(each.key) or Figures() for each in projects}
            return [_status(session, each, self._figures[each.key], trouble) for each in projects]


def _status(session: Session, project: ProjectRow, figures: Figures, trouble: list[str]) -> ProjectStatus:
    try:
        schema = LabelSchema.of(project)
    except ConfigError:
        schema = None
    reviewed, summary = review.summary(session, project), _summary(session, project)
    figures.update(session, project, schema, {a["id"] for a in reviewed["annotators"] if a["concern"] == "unread"})
    described = sources.describe(session, project)
    summary.messages[:0] = trouble
    summary.messages.extend(
        f"The source {each['name']} failed: {each['message']}" for each in described if each["message"]
    )
    summary.messages.extend(about_annotators(reviewed["annotators"]))
    newest = queries.next_version_number(session, project.key) - 1
    spread = VersionRow.number % (newest // _VERSIONS_LISTED + 1) == 0  # so that the learning curve shows all of them
    listed = (VersionRow.number > newest - _VERSIONS_LISTED) | ~VersionRow.pruned | spread
    return ProjectStatus(
        **vars(summary),
        versions=[*map(version_status, queries.versions_of(session, project.key, listed))],
        work_saved=figures.work_saved(schema),
        agreement=figures.agreement(),
        review=reviewed,
        quality=quality_of(session, project, schema),
        sources=described,
        test_texts=len(project.curation.get("test_texts", ())),
    )


def version_status(row: VersionRow) -> VersionStatus:
    return VersionStatus(version_name(row.number), *(getattr(row, each.name) for each in fields(VersionStatus)[1:]))


def _summary(session: Session, project: ProjectRow) -> Summary:
    jobs = {job.kind: job for job in queries.job_rows(session, JobRow.project == project.key)}
    annotations = count_trainable(session, project.key, parse_options(project.options).leave_out_annotators)
    # Of the long jobs, people wait only for the sources and for a review that they have asked for.
    wanted = {JobKind.ASK, JobKind.REVIEW} if project.review_request else {JobKind.ASK}
    awaited = workers.kinds_taken(session) & wanted
    state = _state({kind: job for kind, job in jobs.items() if kind in awaited or not JobKind(kind).is_long})
    version = session.get(VersionRow, (project.key, project.version))
    kinds = sorted(jobs, key=lambda kind: (kind != JobKind.TRAIN, kind != JobKind.SYNC, kind))  # the weightiest first
    messages = [*filter(None, (jobs[kind].message for kind in kinds)), *_remarks(project, version)]
    messages += [warning for newest in queries.versions_of(session, project.key, most=1) for warning in newest.warnings]
    if not project.version and state == "idle" and annotations < (needed := constants.FIRST_MODEL_ANNOTATIONS):
        messages.append(f"The first model is trained at {needed} annotations, or on Start Training")
    progress = jobs[JobKind.TRAIN].progress if state == "training" else None
    name, waiting = version_name(project.version), version.waiting if version else 0
    running = {kind: job.progress for kind, job in jobs.items() if job.lease_until > time.time()}
    doing = state, progress, running
    return Summary(project.key, project.title, annotations, name, *doing, project.pinned, waiting, messages)


def _remarks(project: ProjectRow, version: VersionRow | None) -> Iterator[str]:
    try:
        schema = LabelSchema.of(project)
    except ConfigError as error:
        yield f"No suggestions: {error}"
    else:
        options = schema.options
        for key in options.model_extra or ():
            yield f"The extra params have the unknown key {key!r}, which is ignored"
        for name in options.labels_named:
            if not schema.current_name(name):
                yield f"The extra params name the label {name!r}, which the labeling config lacks"
        if options.ranking and project.sampling not in (None, RANKED_SAMPLING):
            cure = "run `pyramid-ner connect`, or turn the ranking off in the settings"
            yield f"The backend's order of tasks is not in use, as the project has {project.sampling}: {cure}"
    if project.pinned:
        yield f"Rolled back to {version_name(project.version)}: nothing is trained until you resume training"
    if version and version.waiting:
        yield f"{version.waiting} annotated texts are waiting for a later training"


def _state(jobs: dict[str, JobRow]) -> State:
    now, train = time.time(), jobs[JobKind.TRAIN]
    if train.lease_until > now:
        return "training"
    if any(job and job.failures and job.due_at and job.due_at > now for job in (train, jobs.get(JobKind.REVIEW))):
        return "failed"
    pending = any(job.lease or (job.due_at and job.due_at <= now) for job in jobs.values())
    return "queued" if train.due_at or pending else "idle"
