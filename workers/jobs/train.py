"""Training a project's next version, and putting it in service if it is not worse."""

import logging
import shutil
import time
from collections import defaultdict

from ...backend.projects import jobs, schedule, task_labels, versions
from ...backend.projects.schema import LabelSchema, task_of
from ...backend.settings import version_name
from ...backend.store import ProjectRow, VersionRow, labelled_tasks, queries
from ...model.cache import NO_TASK
from ...model.encoders.language import language_advice
from ...model.learning.documents import TrainingDocument
from ...model.learning.noise import Screening
from ...model.learning.rounds import Round, Yardsticks, learn
from ...model.learning.teaching import words_to_guess
from ...model.learning.version import Lineage
from ...model.text import describe_left_out
from ...model.training import NothingToLearnError
from .. import open_tasks, refined_model, training_data
from ..context import JobContext
from . import sync

log = logging.getLogger(__name__)


def run(job: JobContext) -> str | None:
    """Train on what is stored after a sync. Returns why no new version serves, if none does."""
    key, settings = job.lease.project, job.settings
    sync.run(job)
    with job.write() as (session, project):
        jobs.no_longer_due(session, job.lease)
        project.changes = 0
        schedule.review_soon(session, project)
        seed = queries.next_version_number(session, key) - 1  # so that a candidate that was rejected is not made again
    if project.pinned:
        refined_model.discard(job)  # it may have learned what was rolled back
        return None
    project = _with_task_labels(job, project)
    began, schema = time.monotonic(), LabelSchema.of(project)
    preset = settings.project_preset(schema.options.preset)
    current, best = (training_data.earlier_version(job, at, schema) for at in (project.version, project.best_version))
    everything, documents, test_set, left_out = training_data.annotated(job, project, schema, current)
    if schema.options.leave_out_random:
        _record_screening(job, Screening.of(everything, documents))
    yardsticks = Yardsticks(best, test_set, job.recommenders.serving(project, schema))
    teaching = training_data.teaching(job, project, schema, words_to_guess(documents), current)
    if not (may_refine := schema.options.self_training or preset.own_lane):
        refined_model.discard(job)
    refined = refined_model.load(job, schema)
    texts = [(task_of(each.key), each.text) for each in (*documents, *test_set)]
    try:
        with job.caching([*texts, *((NO_TASK, each.text) for each in teaching.borrowed)]):
            round_ = learn(
                documents,
                preset,
                current,
                seed,
                settings.device,
                settings.cache,
                job.report,
                yardsticks,
                teaching,
                refined,
                open_tasks.deleted(job, current, refined),
            )
    except NothingToLearnError as error:
        was_taught = current and current.lineage.taught_by not in ("", teaching.basis)
        if current and was_taught and current.lineage.first_words is not None:  # all that it knew has been taken away
            with job.write() as (session, locked):
                versions.withdraw_all(session, locked)
        return "; ".join([f"Not trained: {error}", *describe_left_out(left_out)])
    warnings = [*_describe_random(everything, documents), *describe_left_out(left_out + round_.left_out)]
    warnings += filter(None, [language_advice([each.text for each in documents], round_.version.tagger.encoders)])
    if not may_refine:  # so that one is due as soon as it is turned on
        round_.version.lineage.refining = Lineage().refining
    version = _publish(job, project.version, round_, documents, time.monotonic() - began, warnings)
    if refined:
        refined_model.discard(job)
    with job.write() as (session, locked):
        if refined and version.decision == "rejected":  # the latest annotations are still to be learned
            schedule.retrain_soon(session, locked)
        elif round_.asks_refining and may_refine:
            schedule.refine_soon(session, locked)
    name = version_name(version.number)
    log.info("Project %s: %s from %d texts is %s: %s", key, name, version.documents, version.decision, version.reason)
    if version.decision in versions.NEVER_SERVED:
        return f"{name} was not promoted; {version.reason}"
    return None


def _with_task_labels(job: JobContext, project: ProjectRow) -> ProjectRow:
    """Tasks that were stored under another config may offer labels that the project does not know of yet."""
    with job.database.read() as session:
        found = task_labels.offered_by(project, (task.data for task in labelled_tasks(session, project.key)))
    if not found:
        return project
    with job.write() as (_, locked):
        task_labels.add(locked, found)
    return locked


def _record_screening(job: JobContext, screening: Screening) -> None:
    with job.write() as (_, project):
        project.revision += Screening(**project.screening).left_out != screening.left_out
        project.screening = screening.model_dump(mode="json")


def _describe_random(everything: list[TrainingDocument], kept: list[TrainingDocument]) -> list[str]:
    keys, tasks = {document.key for document in kept}, defaultdict[int | None, list[int]](list)
    for document in everything:
        if document.key not in keys:
            tasks[document.annotator].append(task_of(document.key))
    return [
        f"{len(ids)} texts by annotator {annotator or 'unknown'}, from task {ids[0]} to task {ids[-1]}, are left out "
        'as their labels look random: correct them, or set "leave_out_random": false'
        for annotator, ids in tasks.items()
    ]


def _publish(
    job: JobContext, current: int, round_: Round, documents: list[TrainingDocument], seconds: float, warnings: list[str]
) -> VersionRow:
    """Save the model under a temporary name; then rename and promote it in one transaction, which needs the lease."""
    lineage = round_.version.lineage
    learned = [*filter(lineage.has_learned, documents)]
    version = VersionRow(
        created_at=time.time(),
        documents=len(learned),
        spans=sum(len(document.spans) for document in learned),
        waiting=round_.waiting,
        seconds=seconds,
        warnings=warnings,
        decision=round_.verdict.decision,
        reason=round_.verdict.reason,
        scores=round_.scores and round_.scores.as_dict(),
        test_scores=round_.test_scores and round_.test_scores.as_dict(),
        rule=round_.version.rule.model_dump(),
        lineage=lineage.model_dump(),
    )
    aside = job.settings.models_dir(job.lease.project) / f"unpublished-{job.lease.token}"
    round_.version.tagger.save(aside)
    with job.write() as (session, project):
        versions.publish(session, job.settings, project, version, aside, current)
        if version.decision not in versions.NEVER_SERVED:
            project.best_version = {"candidate": 0, "current": current, "earlier": project.best_version}[round_.best]
        if round_.waiting:
            schedule.texts_are_waiting(session, project)
        kept = {version_name(number) for number in versions.prune(session, project)}
        leftovers = [
            folder
            for folder in aside.parent.iterdir()
            if folder.name not in {*kept, job.settings.refined_dir(project.key).name}
        ]
    for folder in leftovers:
        shutil.rmtree(folder, ignore_errors=True)
    return version
