"""Training a project's next version, and putting it in service if it is not worse."""

import logging
import shutil
import time
from collections import Counter, defaultdict
from dataclasses import replace

from ...backend.projects import jobs, schedule, sources, task_labels, versions
from ...backend.projects.borrowing import borrowed
from ...backend.projects.curation import curation_of, fixed_test_set
from ...backend.projects.recommenders import load_version
from ...backend.projects.schema import LabelSchema, task_of
from ...backend.settings import version_name
from ...backend.store import ProjectRow, VersionRow, labelled_tasks, queries, reviews
from ...backend.store.sources import sources_of
from ...model.cache import NO_TASK, digest
from ...model.encoders.language import language_advice
from ...model.errors import PyramidError
from ...model.learning.curation import to_learn
from ...model.learning.documents import TrainingDocument
from ...model.learning.noise import Screening, without_random
from ...model.learning.rounds import Round, Yardsticks, learn
from ...model.learning.teaching import Teaching, words_to_guess
from ...model.learning.version import Version
from ...model.suggest.catalogue import BORROWED
from ...model.text import Document, describe_left_out
from ...model.training import NothingToLearnError
from .. import open_tasks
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
        return None
    project = _with_task_labels(job, project)
    began, schema, left_out = time.monotonic(), LabelSchema.of(project), Counter[str]()
    weights = curation_of(project).weights
    with job.database.read() as session:
        merged = [text.merged(weights) for text in schema.read(labelled_tasks(session, key), left_out)]
        test_set = fixed_test_set(session, key, schema, merged)
        documents = everything = list(to_learn(merged, reviews.mended(session, key) if weights else {}))
    preset, current = settings.project_preset(schema.options.preset), _load(job, project.version, schema)
    yardsticks = Yardsticks(
        _load(job, project.best_version, schema), test_set, job.recommenders.serving(project, schema)
    )
    if schema.options.leave_out_random:
        documents = without_random(everything, current.lineage.learned if current else ())
        _record_screening(job, Screening.of(everything, documents))
    # The model keeps what it knows of a label that the config lacks, as a label map may be about to name it.
    if current and (lost := set(current.tagger.labels) - schema.labels.keys()):
        documents = [replace(document, unknown=document.unknown | lost) for document in documents]
    teaching = _teaching(job, project, schema, words_to_guess(documents), current)
    texts = [(task_of(each.key), each.text) for each in (*documents, *test_set)]
    try:
        with job.caching([*texts, *((NO_TASK, each.text) for each in teaching.borrowed)]):
            round_ = learn(
                documents, preset, current, seed, settings.device, settings.cache, job.report, yardsticks, teaching
            )
    except NothingToLearnError as error:
        was_taught = current and current.lineage.taught_by not in ("", teaching.basis)
        if current and was_taught and current.lineage.first_words is not None:  # all that it knew has been taken away
            with job.write() as (session, locked):
                versions.withdraw_all(session, locked)
        return "; ".join([f"Not trained: {error}", *describe_left_out(left_out)])
    warnings = [*_describe_random(everything, documents), *describe_left_out(left_out + round_.left_out)]
    warnings += filter(None, [language_advice([each.text for each in documents], round_.version.tagger.encoders)])
    version = _publish(job, project.version, round_, documents, time.monotonic() - began, warnings)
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


def _teaching(
    job: JobContext, project: ProjectRow, schema: LabelSchema, words: int, current: Version | None
) -> Teaching:
    """With up to so many `words` of open tasks."""
    with job.write() as (session, locked):
        sources.retire_matched(session, locked, schema)
    with job.database.read() as session:
        lent = borrowed(session, project.key, schema)
        has_teachers = project.has_teachers and not open_tasks.has_imported_model(session, project)
        rows = [(row.name, row.added_at, row.spec["kind"] in BORROWED) for row in sources_of(session, project.key)]
    lenders, guesses = [row for row in rows if row[2]], list[Document]()
    basis = digest(ascii(rows))
    if has_teachers and job.settings.label_studio and words:
        ready = job.recommenders.get(project, schema)
        if current and current.lineage.taught_by != basis:  # it would hand on what a removed source taught it
            ready = ready._replace(recommender=replace(ready.recommender, model=None))
        with job.label_studio() as (studio, remote):
            tasks = open_tasks.to_teach_with(job, studio, remote.id, schema, words)
        guesses = open_tasks.guess(job, ready, schema, tasks)
    return Teaching(lent, guesses, basis if guesses else digest(ascii(lenders)) if lent else "")


def _record_screening(job: JobContext, screening: Screening) -> None:
    with job.write() as (_, project):
        project.revision += Screening(**project.screening).left_out != screening.left_out
        project.screening = screening.model_dump(mode="json")


def _load(job: JobContext, number: int, schema: LabelSchema) -> Version | None:
    """A version to beat or to continue, under today's labels. One that no longer loads is simply replaced."""
    try:
        version = load_version(job.settings, job.database, job.lease.project, number) if number else None
    except PyramidError as error:
        log.warning("Project %s: %s", job.lease.project, error)
        return None
    return version and replace(version, tagger=version.tagger.renamed(lambda old: schema.current_name(old) or old))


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
        leftovers = [folder for folder in aside.parent.iterdir() if folder.name not in kept]
    for folder in leftovers:
        shutil.rmtree(folder, ignore_errors=True)
    return version
