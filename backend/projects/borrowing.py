"""The labelled texts that a project borrows, from files and from other projects."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from sqlalchemy.orm import Session

from ...model import constants
from ...model.batches import batches, take
from ...model.learning.documents import count_words
from ...model.suggest.catalogue import Kind, Spec
from ...model.text import Document, Span
from ..labelstudio.config import ConfigError
from ..store import ProjectRow, labelled_tasks, latest_ids
from ..store.sources import sources_of
from .curation import curation_of
from .schema import LabelSchema


def borrowed(session: Session, key: str, schema: LabelSchema) -> list[Document]:
    """Under today's labels. One that the lender never used is `unknown`, so its absence teaches nothing."""
    documents = []
    for row in sources_of(session, key):
        spec, lent = Spec(**row.spec), list[Document]()
        if spec.kind is Kind.EXAMPLES:
            lent = [Document(text, tuple(Span(*each) for each in spans), frozenset(unknown)) for text, spans, unknown in row.content]
        elif spec.kind is Kind.PROJECT and (other := session.get(ProjectRow, spec.model)):
            with suppress(ConfigError):
                lent = documents_of(session, other)
        documents += _relabelled(lent, spec, schema)
    return documents


def documents_of(session: Session, project: ProjectRow) -> list[Document]:
    """Its latest trusted ones. They are read anew for each training, so what is erased there is not kept here."""
    schema, curation = LabelSchema.of(project), curation_of(project)
    pages = batches(latest_ids(session, project.key), lambda _: 1, 100)
    texts = (text for ids in pages for text in schema.read(labelled_tasks(session, project.key, ids)))
    trusted = (each for each in (text.merged(curation.weights) for text in texts) if not each.suspect)
    return list(take(trusted, lambda each: count_words(each.text), constants.FROM_SCRATCH_WORDS))


def _relabelled(documents: Iterable[Document], spec: Spec, schema: LabelSchema) -> Iterator[Document]:
    names = {theirs: name for theirs, ours in spec.labels.items() if (name := schema.current_name(ours))}
    never_used = frozenset(schema.labels.keys() - names.values())
    for each in documents:
        spans = tuple(replace(span, label=names[span.label]) for span in each.spans if span.label in names)
        yield Document(each.text, spans, never_used.union(names[label] for label in each.unknown if label in names))
