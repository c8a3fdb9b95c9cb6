"""Training from scratch in the background, on the open tasks too. It is slow, so it makes way for every other job."""

from contextlib import suppress

from ...backend.projects.schema import LabelSchema, task_of
from ...backend.projects.tasks import TaskTexts
from ...model import constants
from ...model.cache import NO_TASK
from ...model.learning.documents import text_id
from ...model.learning.refining import refine
from ...model.training import NothingToLearnError
from .. import open_tasks, refined_model, training_data
from ..context import JobContext


def run(job: JobContext) -> None:
    """It publishes nothing: the next training goes on from its model, and that candidate is judged like any other."""
    project, settings = job.project(), job.settings
    schema = LabelSchema.of(project)
    preset = settings.project_preset(schema.options.preset)
    if project.pinned:
        return

    def progress(stage: str, done: int, total: int) -> None:
        job.report(stage, done, total)
        job.make_way()

    tasks = list[TaskTexts]()
    if schema.options.self_training and settings.label_studio:
        with job.label_studio() as (studio, remote):
            tasks = open_tasks.to_teach_with(job, studio, remote.id, schema, constants.UNLABELLED_WORDS[1])
    unlabelled = [(task.id or NO_TASK, shown.text) for task in tasks for shown in task.objects]
    current = training_data.earlier_version(job, project.version, schema)
    _, documents, test_set, _ = training_data.annotated(job, project, schema, current)
    teaching = training_data.teaching(job, project, schema, 0, current)
    own = [
        *((task_of(each.key), each.text) for each in documents),
        *((NO_TASK, each.text) for each in teaching.borrowed),
    ]
    texts = [text for _, text in unlabelled]
    with job.caching([*own, *unlabelled]), suppress(NothingToLearnError):
        refined = refine(
            documents, texts, preset, project.version, settings.device, settings.cache, progress, test_set, teaching
        )
        if refined:
            learned = set(refined.lineage.open_texts)
            refined.lineage.open_tasks = sorted({task for task, text in unlabelled if text_id(text) in learned})
            refined_model.hand_over(job, refined)
