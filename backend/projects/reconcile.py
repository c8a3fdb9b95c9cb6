"""Which of a project's jobs are due. No other code decides that.

Each kind of job has one function, which compares the project with what that job has seen of it. A job that is due
stays so until a run of it has succeeded, so a change counts as seen once it has made the job due.
"""

import time

from sqlalchemy.orm import Session

from ...model import constants
from ...model.cache import digest
from ...model.learning.version import Lineage
from ...model.suggest.catalogue import BORROWED, SLOW, Kind
from ..labelstudio.config import on_offer
from ..labelstudio.messages import RANKED_SAMPLING
from ..labelstudio.options import AFFECT_LEARNING, AFFECT_QUALITY, AFFECT_SUGGESTIONS, changed_options, parse_options
from ..store import Database, JobRow, ProjectRow, ReviewRow, VersionRow, changed_task_ids, count_trainable, queries
from ..store.sources import sources_of
from . import jobs
from .curation import evidence_of
from .erasure import Fates
from .job_kinds import JobKind, Request


def reconcile(session: Session, project: ProjectRow) -> None:
    """For a project that is locked. If nothing has changed since the last call, it writes nothing."""
    rows = {job.kind: job for job in queries.job_rows(session, JobRow.project == project.key)}
    for kind, compare in _COMPARISONS.items():
        session.add(job := rows.get(kind) or JobRow(project=project.key, kind=kind, seen={}))
        if _changed(job, "forget", project.count("forget")):  # a run that is under way may have read the task
            jobs.start_over(job)
        compare(session, project, job)
        may_be_mended = _changed(job, "mended", project.options, project.count("worker started"))
        if may_be_mended and job.failures and not job.lease and job.message != jobs.WORKER_DIED:
            jobs.retry_now(job)


def sweep(database: Database, worker_started: bool = False) -> None:
    """Reconcile every project, as a change in one can bear on those that borrow from it."""
    with database.read() as session:
        keys = [project.key for project in queries.all_projects(session)]
    for key in keys:
        with database.write() as session:
            if project := session.get(ProjectRow, key, with_for_update=True):
                if worker_started:
                    project.note("worker started")
                reconcile(session, project)


def _sync(session: Session, project: ProjectRow, job: JobRow) -> None:
    if _changed(job, "all", project.count("labels", "worker started", "start training")):
        project.full_sync_due_at = time.time()
    news = project.count("labels", "worker started", "import", "deletion")
    tab = project.count("review", "dismissal"), changed_options(project.options, {"review_annotations", "review_tab"})
    if _changed(job, "news", project.registered_at, news, *tab):
        jobs.make_due(job)
    if _changed(job, "last", project.synced_at):
        jobs.make_due(job, constants.SYNC_SECONDS)


def _train(session: Session, project: ProjectRow, job: JobRow) -> None:
    if _changed(job, "request", project.count("start training")):
        jobs.retry_now(job)
    if project.pinned:  # all else is looked at when it is released
        return
    options, evidence = parse_options(project.options), evidence_of(project)
    latest = queries.versions_of(session, project.key, most=constants.REJECTIONS_TO_PAUSE)
    lenders = sources_of(session, project.key, BORROWED) if project.sources_revision else []
    is_imported = bool(latest) and latest[0].decision == "imported" and latest[0].number == project.version
    if _changed(job, "choice", project.count("choice")) and (not is_imported or count_trainable(session, project.key)):
        jobs.retry_now(job)
    if _changed(job, "refined", project.count("refined")):  # a training under way goes on from the version before
        jobs.start_over(job)
        jobs.make_due(job)
    if _changed(job, "lessons", project.count("guesses", "damage"), [(row.name, row.added_at) for row in lenders]):
        jobs.make_due(job)
    if _changed(job, "round", latest and latest[0].number) and latest[0].waiting and not _is_stuck(latest):
        jobs.make_due(job)
    due = project.changes >= (options.retrain_every if project.version else 1)
    due &= _changed(job, "annotations", project.revision)
    due |= _changed(job, "settings", changed_options(project.options, {*AFFECT_LEARNING, "preset", "self_training"}))
    due |= _changed(job, "curation", project.count("labels", "test set", "mending"), sorted(evidence.careless.items()))
    due |= _changed(job, "labelling", project.count("decision", "vote"))
    due |= _changed(job, "random", sorted(evidence.random)) and not job.lease  # a training finds them itself
    others = [session.get(ProjectRow, row.spec["model"]) for row in lenders if row.spec["kind"] == Kind.PROJECT]
    deletions = [each and each.count("deletion", "forget") for each in (project, *others)]
    if project.version and deletions != [0] and _changed(job, "deletions", project.version, deletions):
        lineage = Lineage(**session.get_one(VersionRow, (project.key, project.version)).lineage)
        gone = Fates(session).gone(project.key, lineage)
        due |= _changed(job, "gone", sorted(gone)) and bool(gone)
    if due and (
        project.version
        or job.lease  # the first model is being trained
        or count_trainable(session, project.key, options.leave_out_annotators) >= constants.FIRST_MODEL_ANNOTATIONS
    ):
        jobs.make_due(job, constants.QUIET_SECONDS, constants.LONGEST_WAIT_SECONDS)


def _is_stuck(latest: list[VersionRow]) -> bool:
    """Whether candidates keep being rejected. After a rejection, the unfinished ones before it would be made again."""
    return latest[0].decision == "rejected" and all(row.decision in ("rejected", "unfinished") for row in latest)


def _rank(session: Session, project: ProjectRow, job: JobRow) -> None:
    """Label Studio serves no other task while a ranked one is open, so the team must never hold all of those."""
    model = project.version, project.sources_revision, project.count("choice", "labels", "import", "forget", "phrase")
    options = changed_options(project.options, {*AFFECT_LEARNING, *AFFECT_SUGGESTIONS, "ranking"})
    due = _changed(job, "order", *model, options)
    due |= _changed(job, "sampling", project.sampling) and project.sampling == RANKED_SAMPLING
    is_low = len(project.queue) < constants.LOW_QUEUE_TASKS
    due |= _changed(job, "queue", project.count("taken", "start training")) and is_low
    if due and (project.version or project.has_ranked):
        jobs.make_due(job)


def _fill(session: Session, project: ProjectRow, job: JobRow) -> None:
    if _changed(job, "unreached", project.count("unreached")):
        jobs.make_due(job)
    has_predictions = project.synced_at and (project.version or project.revision != project.plain_revision)
    settings = project.count("labels", "phrase"), changed_options(project.options, AFFECT_LEARNING | AFFECT_SUGGESTIONS)
    if _changed(job, "settings", *settings) and has_predictions and on_offer(project.label_config):
        job.seen = job.seen | {"renewal_from": 1}
        jobs.start_over(job)
        jobs.make_due(job)


def _review(session: Session, project: ProjectRow, job: JobRow) -> None:
    """A review costs several trainings, so after a few changes it can wait."""
    is_asked_for = project.review_request == Request.DUE
    if _changed(job, "request", is_asked_for) and is_asked_for:
        jobs.retry_now(job)
    if not parse_options(project.options).review_annotations:
        return
    if _changed(job, "annotations", project.revision, project.count("dismissal")):
        jobs.make_due(job, constants.REVIEW_SECONDS)
    settings = changed_options(project.options, AFFECT_QUALITY)
    if _changed(job, "settings", settings) and session.get(ReviewRow, project.key) is not None:
        jobs.make_due(job)
    if _changed(job, "version", project.version) and not job.lease:
        review = session.get(ReviewRow, project.key)
        many = max(constants.REVIEW_CHANGES, int(constants.REVIEW_GROWTH * count_trainable(session, project.key)))
        if review is None or len(changed_task_ids(session, project.key, review.revision, many)) == many:
            jobs.make_due(job)


def _ask(session: Session, project: ProjectRow, job: JobRow) -> None:
    """Sources label open tasks for the model while `asked_revision` is behind. Slow ones are also asked ahead."""
    is_stale = _changed(job, "labels", project.count("labels")) and project.has_teachers
    is_stale |= _changed(job, "tasks", project.count("import")) and not project.version
    if is_stale and (project.sources_revision or project.synced_at):
        project.asked_revision = -1
        jobs.make_due(job, constants.QUIET_SECONDS, constants.LONGEST_WAIT_SECONDS)
    is_new = _changed(job, "sources", project.sources_revision, bool(project.synced_at))  # tasks may bring predictions
    if is_new and project.asked_revision != project.sources_revision:
        jobs.retry_now(job)
    slow = sources_of(session, project.key, SLOW) if project.sources_revision and project.synced_at else []
    coming = project.count("served"), project.queue[: constants.ASKED_AHEAD]
    if any(not row.retired for row in slow) and _changed(job, "coming", *coming):
        jobs.make_due(job)


def _refine(session: Session, project: ProjectRow, job: JobRow) -> None:
    if _changed(job, "start", project.count("choice")):
        jobs.start_over(job)
    if _changed(job, "growth", project.count("outgrown")):
        jobs.make_due(job)


def _deliver(session: Session, project: ProjectRow, job: JobRow) -> None:
    if _changed(job, "obsolete", project.count("cancellation")):
        jobs.start_over(job)
    if _changed(job, "orders", project.count("order")):
        jobs.retry_now(job)


_COMPARISONS = {
    JobKind.SYNC: _sync,
    JobKind.RANK: _rank,
    JobKind.TRAIN: _train,
    JobKind.FILL: _fill,
    JobKind.ASK: _ask,
    JobKind.REVIEW: _review,
    JobKind.REFINE: _refine,
    JobKind.DELIVER: _deliver,
}


def _changed(job: JobRow, name: str, *values: object) -> bool:
    """Whether the values differ from those that the job last saw under this name. They then count as seen."""
    now = digest(repr(values)) if any(values) else None
    if job.seen.get(name) == now:
        return False
    job.seen = job.seen | {name: now}
    return True
