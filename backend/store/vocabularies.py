"""Projects' vocabularies. The database has their concepts, and a folder that can be made again has their index."""

import json
import shutil
import threading
import zlib
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from ...model.atomic import replacing
from ...model.errors import DamagedError
from ...model.linking.vocabulary import Concept, Vocabulary
from .tables import ProjectRow, VocabularyRow

_mapped = lru_cache(32)(Vocabulary.load)
_indexing = threading.Lock()


def packed(concepts: Iterable[Concept]) -> bytes:
    return zlib.compress(json.dumps([[each.id, each.name, each.synonyms, each.alt_ids] for each in concepts]).encode())


def vocabulary_of(session: Session, project: str) -> Vocabulary | None:
    if not (fingerprint := session.scalar(select(ProjectRow.vocabulary).where(ProjectRow.key == project))):
        return None
    with suppress(DamagedError):
        return _mapped(_folder(session, project) / fingerprint)
    with _indexing:
        with suppress(DamagedError):  # another thread may have made it meanwhile
            return _mapped(_folder(session, project) / fingerprint)
        if not (content := session.scalar(select(VocabularyRow.concepts).where(VocabularyRow.project == project))):
            return None
        rows = json.loads(zlib.decompress(content))
        vocabulary = Vocabulary.build(Concept(id_, name, tuple(names), tuple(ids)) for id_, name, names, ids in rows)
        with suppress(OSError):
            save_index(session, project, vocabulary)
        return vocabulary


def save_index(session: Session, project: str, vocabulary: Vocabulary) -> None:
    with replacing(_folder(session, project) / vocabulary.fingerprint) as new:
        vocabulary.save(new)


def delete_indexes(session: Session, project: str) -> None:
    """All but that of the vocabulary which the project has."""
    kept = session.scalar(select(ProjectRow.vocabulary).where(ProjectRow.key == project))
    for folder in _folder(session, project).glob("*") if kept else [_folder(session, project)]:
        if folder.name != kept:
            shutil.rmtree(folder, ignore_errors=True)
    _mapped.cache_clear()


def _folder(session: Session, project: str) -> Path:
    return Path(session.info["vocabularies"]) / project
