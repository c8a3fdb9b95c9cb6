"""What a project's model is trained on, as the jobs that train read it."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..backend.projects.borrowing import borrowed
from ..backend.projects.curation import curation_of, fixed_test_set
from ..backend.projects.erasure import Fate, Fates
from ..backend.projects.recommenders import load_version
from ..backend.projects.schema import LabelSchema
from ..backend.store import ProjectRow, labelled_tasks, queries, reviews
from ..model.errors import PyramidError
from ..model.learning.curation import to_learn
from ..model.learning.documents import TrainingDocument
from ..model.learning.noise import without_random
from ..model.learning.training_set import TrainingSet, TrainingText
from ..model.learning.version import Lineage, Version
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


def training_set(
    job: JobContext, schema: LabelSchema, own: Annotated, open_texts: Iterable[TrainingText]
) -> TrainingSet:
    """With what the project borrows, and with the keys of all that its versions have learned and that is gone."""
    key, gone = job.lease.project, dict[str, Fate]()
    with job.database.read() as session:
        others, fates = [*borrowed(session, key, schema), *open_texts], Fates(session)
        for row in queries.kept_versions(session, key):
            gone |= fates.gone(key, Lineage(**row.lineage))
    erased = {text for text, fate in gone.items() if fate >= Fate.DELETED}
    return TrainingSet.of(own.kept, others, own.test_set, erased, gone.keys())


def earlier_version(job: JobContext, number: int, schema: LabelSchema) -> Version | None:
    """A version to beat or to continue, under today's labels. One that no longer loads is simply replaced."""
    try:
        version = load_version(job.settings, job.database, job.lease.project, number) if number else None
    except PyramidError as error:
        log.warning("Project %s: %s", job.lease.project, error)
        return None
    return version and replace(version, tagger=version.tagger.renamed(lambda old: schema.current_name(old) or old))
