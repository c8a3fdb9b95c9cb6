"""A project's linker. It is built from the database and stored nowhere, so it knows no task that has been erased."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from itertools import islice

from sqlalchemy.orm import Session

from ...model import constants
from ...model.learning.vote import USUAL
from ...model.linking.documents import Linking
from ...model.linking.linker import Linker
from ...model.text import Document
from ..labelstudio.concepts import linked_labels
from ..store import ProjectRow, labelled_tasks, latest_ids
from ..store.vocabularies import vocabulary_of
from .changes import Changes
from .curation import curation_of, evidence_of
from .schema import LabelSchema


def unlearned(session: Session, project: ProjectRow, schema: LabelSchema) -> Linking | None:
    """With the vocabulary alone. None if the project has no concepts."""
    if not (project.vocabulary or any(tag.concepts for tag in schema.config)):
        return None
    return Linking(Linker(vocabulary_of(session, project.key)), linked_labels(schema.config))


class LearnedConcepts:
    """Keeps what it has worked out, so that after an annotation only that one task has to be read."""

    def __init__(self, file: Callable[[str], str | None] = lambda url: None) -> None:
        self._file, self._changes = file, Changes()
        self._linking: Linking | None = None

    def update(self, session: Session, project: ProjectRow, schema: LabelSchema) -> Linking | None:
        """It learns from trusted work outside the test set."""
        curation, evidence = curation_of(project), evidence_of(project)
        basis = schema, curation.test_texts, replace(evidence, rates=USUAL), project.count("decision")
        with self._changes.since_last(session, project, basis) as changed:
            if changed is None:
                self._linking = unlearned(session, project, schema)
            if self._linking and changed != []:
                ids = changed or [*islice(latest_ids(session, project.key), constants.LINKED_TASKS)]
                texts = schema.read(labelled_tasks(session, project.key, ids), file=self._file)
                by_task: dict[Hashable, list[Document]] = {}
                for each in sorted((text.merged(evidence) for text in texts), key=lambda each: each.annotated_at):
                    if each.weight == 1 and not curation.is_test(each.text):
                        by_task.setdefault(int(each.task), []).append(each)
                self._linking = self._linking.learned(by_task | {id_: [] for id_ in ids if id_ not in by_task})
        return self._linking
