"""Giving a project a vocabulary, and taking it away. Annotations stay as typed, and are read under the one it has."""

from collections.abc import Sequence

from sqlalchemy.orm import Session

from ...model.errors import PyramidError
from ...model.linking.vocabulary import Concept, Vocabulary
from ..labelstudio.concepts import CONCEPT
from ..store import Database, ProjectRow, VocabularyRow, vocabularies
from .events import changing
from .schema import LabelSchema

NO_PLACE = f'the labeling config shows no concepts: add <TextArea name="{CONCEPT}" perRegion="true" .../> for the text'


def set_vocabulary(database: Database, key: str, name: str, concepts: Sequence[Concept]) -> list[str]:
    """In place of any earlier one. `name` is its file's. Returns warnings."""
    if not concepts:
        raise PyramidError(f"{name} lists no concepts")
    vocabulary, content = Vocabulary.build(concepts), vocabularies.packed(concepts)
    with database.read() as session:
        vocabularies.save_index(session, key, vocabulary)
    with changing(database, key) as (session, project):
        session.merge(VocabularyRow(project=key, name=name, size=len(vocabulary), concepts=content))
        _change(project, vocabulary.fingerprint)
    with database.read() as session:
        vocabularies.delete_indexes(session, key)
    return [] if any(tag.concepts for tag in LabelSchema.of(project).config) else [NO_PLACE]


def remove_vocabulary(session: Session, project: ProjectRow) -> None:
    """For a project that is locked. The ids that annotators have typed are then the vocabulary."""
    if not (row := session.get(VocabularyRow, project.key)):
        raise PyramidError(f"project {project.key} has no vocabulary")
    session.delete(row)
    _change(project, "")
    vocabularies.delete_indexes(session, project.key)


def _change(project: ProjectRow, fingerprint: str) -> None:
    """Its concepts are to a project as its labels are, so the same jobs follow."""
    if project.vocabulary != fingerprint:
        project.vocabulary, project.revision = fingerprint, project.revision + 1
        project.note("labels")
