"""*Refining*: a slow training from scratch in the background, which also learns from the open tasks."""

from contextlib import suppress

from ...backend.projects import jobs, versions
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
    serving = training_data.earlier_version(job, project.version, schema)
    own = training_data.annotated(job, project, schema, serving)
    texts = training_data.training_set(job, schema, own, open_tasks.unlabelled(job, schema))
    chosen = job.preset(project, texts.own_texts)
    if not is_due(job, texts.words, preset := chosen.preset):
        return
    serves = False
    if planned := plan_refining(texts, preset):
        with suppress(NothingToLearnError):
            serves = rounds.carry_out(job, project, planned, texts, own, chosen).decision not in versions.NEVER_SERVED
    with job.write() as (session, locked):
        row = jobs.held(session, job.lease)
        row.seen = row.seen | {_name(preset): 0 if serves else texts.words}
        is_training = session.get_one(JobRow, (project.key, JobKind.TRAIN)).lease
        if serves and (is_training or locked.revision != project.revision):
            locked.note("refined")


def is_due(job: JobContext, words: int, preset: Preset) -> bool:
    """In a project of so many annotated words. The job's row has those of the last refining that came to nothing."""
    project = job.project()
    schema = LabelSchema.of(project)
    if project.pinned or not (schema.options.self_training or preset.own_lane):
        return False
    with job.database.read() as session:
        failed_at = session.get_one(JobRow, (project.key, JobKind.REFINE)).seen.get(_name(preset), 0)
    serving = training_data.earlier_version(job, project.version, schema)
    return serving is not None and refining_is_due(serving, preset, words, failed_at)


def _name(preset: Preset) -> str:
    return digest(preset.model_dump_json())
