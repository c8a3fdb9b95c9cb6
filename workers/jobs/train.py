"""Training a project's next version, and putting it in service if it is not worse."""

import logging
import shutil
import time
from collections import Counter
from dataclasses import replace
from typing import Any

from ...backend.projects import jobs, versions
from ...backend.projects.recommenders import load_version
from ...backend.projects.schema import Guidelines, LabelledText, task_of
from ...backend.settings import version_name
from ...backend.store.labelled import labelled_tasks
from ...backend.store.tables import ProjectRow, VersionRow
from ...model.cache import Cache
from ...model.errors import PyramidError
from ...model.learning.documents import Lesson
from ...model.learning.review import find_slips
from ...model.learning.rounds import Round, Version, learn
from ...model.runtime.tagger import Tagger
from ...model.suggest.recommender import latest
from ...model.training import NothingToLearnError, describe_left_out
from ..context import Job
from .sync import sync

log = logging.getLogger(__name__)

_SLIPS_KEPT = 20
_TRIES = 3  # to take in texts that are waiting, before the next annotation has to set it going again


def train(job: Job) -> str | None:
    """Train on what is stored after a sync. Returns why no new version serves, if none does."""
    key, settings = job.lease.project, job.settings
    sync(job)
    with job.write() as (session, project):
        jobs.unschedule(session, job.lease)
        project.changes = 0
        seed = versions.next_number(session, key) - 1  # so that a candidate that was rejected is not made again
    if project.pinned:
        return None
    began, guidelines, left_out = time.monotonic(), Guidelines.of(project), Counter[str]()
    with job.database.read() as session:
        texts = guidelines.read(labelled_tasks(session, key), left_out)
    all_lessons = [text.lesson for text in texts]
    preset, current = settings.project_preset(guidelines.options.preset), _current(job, project, guidelines)
    lessons = guidelines.trusted(all_lessons, current.lineage.learned if current else ())
    cache = Cache(settings.cache_dir)
    for lesson in lessons:
        cache.claim(key, task_of(lesson.key), lesson.document.text)
    if current:
        lessons = _sparing_lost_labels(lessons, current, guidelines)
    try:
        round_ = learn(lessons, preset, current, seed, device=settings.device, cache=cache, progress=job.report)
    except NothingToLearnError as error:
        return "; ".join([f"Not trained: {error}", *describe_left_out(left_out)])
    warnings = [*_describe_random(all_lessons, lessons), *describe_left_out(left_out + round_.left_out)]
    version = _publish(job, project.version, round_, lessons, time.monotonic() - began, warnings)
    name = version_name(version.number)
    log.info("Project %s: %s from %d texts is %s: %s", key, name, version.documents, version.decision, version.reason)
    if version.decision in versions.NEVER_SERVED:
        return f"{name} was not promoted; {version.reason}"
    tagger = round_.version.tagger.renamed(guidelines.current_name)
    slips = _slips(job, tagger, list(zip(texts, all_lessons, strict=True)), project)
    with job.write() as (session, _):
        session.get_one(VersionRow, (key, version.number)).slips = slips
    return None


def _current(job: Job, project: ProjectRow, guidelines: Guidelines) -> Version | None:
    """The version to beat and to continue, under today's labels. One that no longer loads is simply replaced."""
    try:
        version = load_version(job.settings, job.database, project.key, project.version) if project.version else None
    except PyramidError as error:
        log.warning("Project %s: %s", project.key, error)
        return None
    return version and replace(version, tagger=version.tagger.renamed(lambda old: guidelines.current_name(old) or old))


def _sparing_lost_labels(lessons: list[Lesson], current: Version, guidelines: Guidelines) -> list[Lesson]:
    """The model keeps what it knows of a label that the config lacks, as a label map may be about to name it."""
    lost = {label for tag in current.tagger.tags for label in tag.labels} - guidelines.labels.keys()
    documents = (replace(each.document, unknown=each.document.unknown | lost) for each in lessons)
    return (
        [replace(each, document=document) for each, document in zip(lessons, documents, strict=True)]
        if lost
        else lessons
    )


def _describe_random(all_lessons: list[Lesson], trusted: list[Lesson]) -> list[str]:
    keys = {lesson.key for lesson in trusted}
    tasks: dict[int | None, list[int]] = {}
    for lesson in all_lessons:
        if lesson.key not in keys:
            tasks.setdefault(lesson.annotator, []).append(task_of(lesson.key))
    return [
        f"{len(ids)} texts by annotator {annotator or 'unknown'}, from task {ids[0]} to task {ids[-1]}, are left out "
        'as their labels look random: correct them, or set "leave_out_random": false'
        for annotator, ids in tasks.items()
    ]


def _publish(
    job: Job, current: int, round_: Round, lessons: list[Lesson], seconds: float, warnings: list[str]
) -> VersionRow:
    """Save aside; then name the folder and promote it in one transaction, which needs the lease."""
    lineage, scores = round_.version.lineage, round_.scores
    learned = [lesson for lesson in lessons if lineage.learned.get(lesson.key) == lesson.digest]
    version = VersionRow(
        created_at=time.time(),
        documents=len(learned),
        spans=sum(len(lesson.document.spans) for lesson in learned),
        waiting=round_.waiting,
        seconds=seconds,
        warnings=warnings,
        decision=round_.verdict.decision,
        reason=round_.verdict.reason,
        scores=scores and scores.overall.as_dict() | {"labels": {n: s.as_dict() for n, s in scores.labels.items()}},
        policy=round_.version.policy.model_dump(),
        lineage=lineage.model_dump(),
    )
    aside = job.settings.models_dir(job.lease.project) / f"unpublished-{job.lease.token}"
    round_.version.tagger.save(aside)
    with job.write() as (session, project):
        versions.publish(session, job.settings, project, version, aside, current)
        decisions = {row.decision for row in versions.latest(session, project.key, _TRIES)}
        if round_.waiting and decisions != {"rejected"}:
            jobs.schedule(session, project.key, jobs.Kind.TRAIN)
        kept = {version_name(number) for number in versions.prune(session, project)}
        leftovers = [folder for folder in aside.parent.iterdir() if folder.name not in kept]
    for folder in leftovers:
        shutil.rmtree(folder, ignore_errors=True)
    return version


def _slips(
    job: Job, tagger: Tagger, texts: list[tuple[LabelledText, Lesson]], before: ProjectRow
) -> list[dict[str, Any]]:
    """The strongest disputes, one for an annotation, among the latest texts and those that were disputed before."""
    with job.database.read() as session:
        earlier = session.get(VersionRow, (before.key, before.version))
        tasks = {slip["task"] for slip in earlier.slips} if earlier else set()
    tasks |= {task_of(lesson.key) for lesson in latest(lesson for _, lesson in reversed(texts))}
    examined = [(text, lesson.document.text) for text, lesson in texts if text.task in tasks]
    slips: list[dict[str, Any]] = []
    found = tagger.predict([words for _, words in examined], progress=job.check)
    for (text, _), spans in zip(examined, found, strict=True):
        for submission, document in text.annotations:
            if slip := max(find_slips(document, spans), key=lambda slip: slip.span.score, default=None):
                where: dict[str, Any] = {"task": text.task, "tag": text.tag, "annotation": submission.id}
                slips.append(where | vars(slip.span) | {"marked": slip.marked, "updated_at": submission.updated_at})
    return sorted(slips, key=lambda slip: -slip["score"])[:_SLIPS_KEPT]
