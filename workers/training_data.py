"""What a project's model is trained on, as the jobs that train read it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..backend.projects.borrowing import borrowed
from ..backend.projects.curation import evidence_of, fixed_test_set
from ..backend.projects.erasure import Fate, Fates
from ..backend.projects.recommenders import version_if_it_loads
from ..backend.projects.schema import LabelSchema
from ..backend.store import ProjectRow, labelled_tasks, queries, reviews
from ..model.learning.documents import TrainingDocument
from ..model.learning.noise import random_work
from ..model.learning.training_set import TrainingSet, TrainingText
from ..model.learning.version import Lineage, Version
from ..model.learning.weights import to_learn
from .context import JobContext


class Annotated(NamedTuple):
    kept: list[TrainingDocument]
    doubted: list[TrainingDocument]  # those that are left out for their weight
    test_set: Sequence[TrainingDocument]
    left_out: Counter[str]  # spans that cannot be read, by reason


def annotated(job: JobContext, project: ProjectRow, schema: LabelSchema, current: Version | None) -> Annotated:
    """It also looks for random labels, and stores that evidence for all else that weighs annotations."""
    key, left_out, evidence = project.key, Counter[str](), replace(evidence_of(project), random={})
    with job.database.read() as session:
        texts, mended = schema.read(labelled_tasks(session, key), left_out), reviews.mended(session, key)
    merged = [text.merged(evidence) for text in texts]
    if schema.options.leave_out_random:
        trusted = [each for each in merged if each.weight == 1]
        evidence = replace(evidence, random=random_work(trusted, current.lineage.learned if current else ()))
        pairs = zip(texts, merged, strict=True)
        merged = [text.merged(evidence) if each.task in evidence.random else each for text, each in pairs]
    with job.write() as (_, locked):
        locked.revision += locked.screening != evidence.random
        locked.screening = dict(evidence.random)
    with job.database.read() as session:
        test_set = fixed_test_set(session, key, schema, merged)
    kept = list(to_learn(merged, mended))
    doubted = [each for each in merged if each.weight < 1 and not (each.weight and each.key in mended)]
    # The model keeps what it knows of a label that the config lacks, as a label map may be about to name it.
    if current and (lost := set(current.tagger.labels) - schema.labels.keys()):
        kept = [replace(document, unknown=document.unknown | lost) for document in kept]
    return Annotated(kept, doubted, test_set, left_out)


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
    """A version to beat or to continue, under today's labels."""
    version = version_if_it_loads(job.settings, job.database, job.lease.project, number)
    return version and replace(version, tagger=version.tagger.renamed(lambda old: schema.current_name(old) or old))
