"""The labelled texts that a project borrows, from files and from other projects."""

from contextlib import suppress
from dataclasses import replace
from typing import cast

from sqlalchemy.orm import Session

from ...model import constants
from ...model.batches import batches
from ...model.cache import NO_TASK
from ...model.learning.documents import TrainingDocument, up_to_words
from ...model.learning.teaching import borrowed_texts, from_rows
from ...model.learning.training_set import TrainingText
from ...model.suggest.catalogue import Kind, Spec
from ...model.text import Document
from ...model.text.decisions import apply
from ..labelstudio.config import ConfigError
from ..store import ProjectRow, labelled_tasks, latest_ids
from ..store.decisions import phrase_rules
from ..store.sources import sources_of
from .curation import evidence_of
from .erasure import borrowed_key
from .schema import LabelSchema


def borrowed(session: Session, key: str, schema: LabelSchema) -> list[TrainingText]:
    """Under today's labels, and this project's decisions."""
    texts = list[TrainingText]()
    for row in sources_of(session, key):
        spec, lent = Spec(**row.spec), dict[str, Document]()
        if spec.kind is Kind.EXAMPLES:
            lent = {f"{NO_TASK}/{row.name}/{number}": each for number, each in enumerate(from_rows(row.content))}
        elif spec.kind is Kind.PROJECT and (other := session.get(ProjectRow, spec.model)):
            with suppress(ConfigError):
                lent = {borrowed_key(other.key, each.key): each for each in documents_of(session, other)}
        names = {theirs: name for theirs, ours in spec.labels.items() if (name := schema.current_name(ours))}
        texts += borrowed_texts(lent, f"{row.name} {row.added_at}", names, schema.labels)
    decided = phrase_rules(session, key).renamed(schema.current_name)
    return [replace(each, document=cast(TrainingDocument, apply(each.document, decided).document)) for each in texts]


def documents_of(session: Session, project: ProjectRow) -> list[TrainingDocument]:
    """Its latest trusted ones. They are read anew for each training, so what is erased there is not kept here."""
    schema, evidence = LabelSchema.of(project), evidence_of(project)
    pages = batches(latest_ids(session, project.key), lambda _: 1, 100)
    texts = (text for ids in pages for text in schema.read(labelled_tasks(session, project.key, ids)))
    trusted = (each for each in (text.merged(evidence) for text in texts) if each.weight == 1)
    return up_to_words(trusted, constants.FROM_SCRATCH_WORDS)
