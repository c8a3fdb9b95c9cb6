"""Training from nothing in the background, on the open tasks too. It is slow, so it makes way for every other job."""

from contextlib import suppress

from ...backend.projects import erasure, jobs, schedule, versions
from ...backend.projects.job_kinds import JobKind
from ...backend.projects.schema import LabelSchema
from ...backend.store import JobRow
from ...model.cache import digest
from ...model.learning.plan import plan_refining, refining_is_due
from ...model.presets import Preset
from ...model.training import NothingToLearnError
from .. import open_tasks, rounds, training_data
from ..context import JobContext


def run(job: JobContext) -> None:
    """Its model is judged like any other. The next training adds what was annotated meanwhile."""
    project = job.project()
    schema = LabelSchema.of(project)
    preset = job.settings.project_preset(schema.options.preset)
    own = training_data.annotated(job, project, schema, training_data.earlier_version(job, project.version, schema))
    texts = training_data.training_set(job, schema, own, open_tasks.unlabelled(job, schema))
    if not is_due(job, texts.words):
        return

    def progress(stage: str, done: int, total: int) -> None:
        job.report(stage, done, total)
        job.make_way()

    version = None
    if planned := plan_refining(texts, preset):
        with suppress(NothingToLearnError):
            if not (version := rounds.carry_out(job, project, planned, texts, own, progress)):
                return
    with job.write() as (session, locked):
        serves = version and version.decision not in versions.NEVER_SERVED
        jobs.held(session, job.lease).seen = {} if serves else {_name(preset): texts.words}
        if serves and planned:
            jobs.start_over(session, project.key, JobKind.TRAIN)  # which goes on from the version before
            if locked.revision != project.revision or erasure.Fates(session).worst(project.key, planned.lineage):
                schedule.retrain_soon(session, locked)


def is_due(job: JobContext, words: int) -> bool:
    """In a project of so many annotated words. The job's row has those of the last refining that came to nothing."""
    project = job.project()
    schema = LabelSchema.of(project)
    preset = job.settings.project_preset(schema.options.preset)
    if project.pinned or not (schema.options.self_training or preset.own_lane):
        return False
    with job.database.read() as session:
        failed_at = session.get_one(JobRow, (project.key, JobKind.REFINE)).seen.get(_name(preset), 0)
    serving = training_data.earlier_version(job, project.version, schema)
    return serving is not None and refining_is_due(serving, preset, words, failed_at)


def _name(preset: Preset) -> str:
    return digest(preset.model_dump_json())
