"""What a project's model is trained on, as the jobs that train read it."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ..backend.projects import sources
from ..backend.projects.borrowing import borrowed
from ..backend.projects.curation import curation_of, fixed_test_set
from ..backend.projects.recommenders import load_version
from ..backend.projects.schema import LabelSchema
from ..backend.store import ProjectRow, labelled_tasks, reviews
from ..backend.store.sources import sources_of
from ..model.cache import digest
from ..model.errors import PyramidError
from ..model.learning.curation import to_learn
from ..model.learning.documents import TrainingDocument
from ..model.learning.noise import without_random
from ..model.learning.teaching import Teaching
from ..model.learning.version import Version
from ..model.suggest.catalogue import BORROWED
from ..model.text import Document
from . import open_tasks
from .context import JobContext

log = logging.getLogger(__name__)


class Annotated(NamedTuple):
    everything: list[TrainingDocument]
    kept: list[TrainingDocument]  # without those whose labels look random
    test_set: Sequence[TrainingDocument]
    left_out: Counter[str]  # spans that cannot be read, by reason


def annotated(job: JobContext, project: ProjectRow, schema: LabelSchema, current: Version | None) -> Annotated:
    key, weights, left_out = project.key, curation_of(project).weights, Counter[str]()
    with job.database.read() as session:
        merged = [text.merged(weights) for text in schema.read(labelled_tasks(session, key), left_out)]
        test_set = fixed_test_set(session, key, schema, merged)
        kept = everything = list(to_learn(merged, reviews.mended(session, key) if weights else {}))
    if schema.options.leave_out_random:
        kept = without_random(everything, current.lineage.learned if current else ())
    # The model keeps what it knows of a label that the config lacks, as a label map may be about to name it.
    if current and (lost := set(current.tagger.labels) - schema.labels.keys()):
        kept = [replace(document, unknown=document.unknown | lost) for document in kept]
    return Annotated(everything, kept, test_set, left_out)


def teaching(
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


def earlier_version(job: JobContext, number: int, schema: LabelSchema) -> Version | None:
    """A version to beat or to continue, under today's labels. One that no longer loads is simply replaced."""
    try:
        version = load_version(job.settings, job.database, job.lease.project, number) if number else None
    except PyramidError as error:
        log.warning("Project %s: %s", job.lease.project, error)
        return None
    return version and relabelled(version, schema)


def relabelled(version: Version, schema: LabelSchema) -> Version:
    return replace(version, tagger=version.tagger.renamed(lambda old: schema.current_name(old) or old))
