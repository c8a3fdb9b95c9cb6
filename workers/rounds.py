"""Carrying out a plan: the one way in which a trained model becomes a version."""

import logging
import shutil
import time
from collections import defaultdict

from ..backend.projects import erasure, presets, versions
from ..backend.projects.job_kinds import JobKind
from ..backend.projects.schema import LabelSchema
from ..backend.settings import version_name
from ..backend.store import ProjectRow, VersionRow, queries
from ..model.encoders.choice import Chosen
from ..model.learning.plan import Plan
from ..model.learning.rounds import Judged, Rivals, Trainer, assess
from ..model.learning.training_set import TrainingSet
from ..model.learning.version import Version
from ..model.text import describe_left_out
from .context import JobContext, UnfinishedError
from .training_data import Annotated, earlier_version

log = logging.getLogger(__name__)


def carry_out(
    job: JobContext, project: ProjectRow, plan: Plan, texts: TrainingSet, own: Annotated, chosen: Chosen
) -> VersionRow:
    """Train, judge and publish. The job begins anew if a text that it learned has been erased meanwhile."""
    began, settings, schema = time.monotonic(), job.settings, LabelSchema.of(project)
    with job.database.read() as session:
        seed = queries.next_version_number(session, project.key) - 1  # so that a rejected candidate is not made again
    trainer = Trainer(chosen.preset, seed, settings.device, settings.cache, job.report)
    with job.caching([*own.kept, *own.test_set, *(each.document for each in plan.texts)]):
        candidate, left_out = trainer.train(plan, texts)
        now = job.project()
        rivals = Rivals(*(earlier_version(job, number, schema) for number in (now.version, now.best_version)))
        judged = assess(candidate, rivals, texts, job.recommenders.serving(project, schema), job.report)
    row = _row(candidate, judged, texts)
    row.seconds, row.warnings = (
        time.monotonic() - began,
        [*_about_doubted(own), *describe_left_out(own.left_out + left_out)],
    )
    if chosen.is_unfit:
        row.warnings.append(chosen.note)
    elif chosen.note and plan.start is None:
        row.reason += f". {chosen.note}"
    _publish(job, project.version, candidate, judged, row)
    tried = candidate.tagger.preset
    if row.decision == "rejected" and rivals.serving and rivals.serving.tagger.preset.encoders != tried.encoders:
        with job.write() as (session, _):
            presets.note_rejected(session, project.key, tried)
    log.info(
        "Project %s: %s is trained as %s, and is %s: %s",
        project.key,
        version_name(row.number),
        plan.reason,
        row.decision,
        row.reason,
    )
    erasure.remove_tainted_of(settings, job.database, project.key)
    return row


def _row(candidate: Version, judged: Judged, texts: TrainingSet) -> VersionRow:
    learned = [*filter(candidate.lineage.has_learned, texts.annotated)]
    return VersionRow(
        created_at=time.time(),
        documents=len(learned),
        spans=sum(len(document.spans) for document in learned),
        waiting=judged.waiting,
        decision=judged.verdict.decision,
        reason=judged.verdict.reason,
        scores=judged.scores and judged.scores.as_dict(),
        test_scores=judged.test_scores and judged.test_scores.as_dict(),
        lineage=candidate.lineage.model_dump(mode="json"),
    )


def _about_doubted(own: Annotated) -> list[str]:
    tasks = defaultdict[tuple[int | None, str], list[str]](list)
    for each in own.doubted:
        tasks[each.annotator, each.doubt].append(each.task)
    return [
        f"{len(ids)} texts by annotator {who or 'unknown'}, from task {ids[0]} to task {ids[-1]}, are left out as {why}"
        for (who, why), ids in tasks.items()
    ]


def _publish(job: JobContext, began_with: int, candidate: Version, judged: Judged, row: VersionRow) -> None:
    """Save the model under a temporary name; then rename and promote it in one transaction, which needs the lease."""
    workshop = versions.workshop(job.settings, job.lease.project, job.lease.token)
    try:
        candidate.tagger.save(aside := workshop / "model")
        with job.write() as (session, project):
            if erasure.Fates(session).worst(project.key, candidate.lineage) >= erasure.Fate.DELETED:
                raise UnfinishedError
            before, is_refining = project.version, job.lease.kind is JobKind.REFINE
            versions.publish(session, job.settings, project, row, aside, before if is_refining else began_with)
            if row.decision not in versions.NEVER_SERVED:
                project.best_version = {"candidate": 0, "serving": before, "earlier": project.best_version}[judged.best]
            versions.prune(session, project)
    finally:
        shutil.rmtree(workshop, ignore_errors=True)
