"""Training a project's next version, and putting it in service if it is not worse."""

from ...backend.projects import erasure, jobs, sources, task_labels, versions
from ...backend.projects.job_kinds import Request
from ...backend.projects.schema import LabelSchema
from ...backend.settings import version_name
from ...backend.store import ProjectRow, labelled_tasks
from ...model.learning.plan import plan
from ...model.learning.teaching import words_to_guess
from ...model.learning.training_set import TrainingSet
from ...model.learning.version import Lineage
from ...model.text import describe_left_out
from ...model.training import NothingToLearnError
from .. import open_tasks, rounds, training_data
from ..context import JobContext
from . import refine, sync


def run(job: JobContext) -> str | None:
    """Train on what is stored after a sync. Returns why no new version serves, if none does."""
    sync.run(job)
    with job.write() as (session, project):
        jobs.no_longer_due(session, job.lease)
        project.changes = 0
        if project.review_request == Request.ASKED:
            project.review_request = Request.DUE
        number = versions.to_continue(session, project)
    if project.pinned:
        return None
    project = _with_task_labels(job, project)
    schema = LabelSchema.of(project)
    current = training_data.earlier_version(job, number, schema)
    own = training_data.annotated(job, project, schema, current)
    with job.write() as (session, locked):
        sources.retire_matched(session, locked, schema)
    taught = open_tasks.taught(job, project, schema, words_to_guess(own.kept))
    texts = training_data.training_set(job, schema, own, taught)
    base = training_data.earlier_version(job, current.lineage.base, schema) if current else None
    chosen = job.preset(project, texts.own_texts)
    planned = plan(texts, current, chosen.preset, base)
    try:
        version = rounds.carry_out(job, project, planned, texts, own, chosen)
    except NothingToLearnError as error:
        if current and _may_not_stay(current.lineage, texts):
            with job.write() as (session, locked):
                if locked.version == project.version and not locked.pinned:
                    versions.fall_back(session, locked, current.lineage.base if base else 0)
            erasure.remove_tainted_of(job.settings, job.database, project.key)
        return "; ".join([f"Not trained: {error}", *describe_left_out(own.left_out)])
    if not version.waiting and refine.is_due(job, texts.words, chosen.preset):
        with job.write() as (_, locked):
            locked.note("outgrown")
    if version.decision in ("rejected", "held"):
        return f"{version_name(version.number)} was not promoted; {version.reason}"
    return None


def _may_not_stay(model: Lineage, texts: TrainingSet) -> bool:
    """Whether it knows an erased text, or what sources taught it, now that there is nothing to train another on."""
    return texts.bars(model) or model.is_taught


def _with_task_labels(job: JobContext, project: ProjectRow) -> ProjectRow:
    """Tasks that were stored under another config may offer labels that the project does not know of yet."""
    with job.database.read() as session:
        found = task_labels.offered_by(project, (task.data for task in labelled_tasks(session, project.key)))
    if not found:
        return project
    with job.write() as (_, locked):
        task_labels.add(locked, found)
    return locked
