"""A project's linker. It is built from the database and stored nowhere, so it knows no task that has been erased."""

import math
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from itertools import islice

from sqlalchemy.orm import Session

from ...model import constants
from ...model.learning.vote import USUAL
from ...model.linking.documents import Linking
from ...model.linking.linker import Linker
from ...model.linking.typed_names import Typed, ids_by_name
from ...model.text import Document
from ..labelstudio.concepts import linked_labels
from ..store import LabelledTask, ProjectRow, labelled_tasks, latest_ids, shown_suggestions
from ..store.vocabularies import vocabulary_of
from .changes import Changes
from .corrections import with_concepts_taken_away
from .curation import curation_of, evidence_of
from .labelled_text import LabelledText
from .schema import LabelSchema, open_stored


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
        self._typed: dict[int, set[Typed]] = {}  # by task, if there is no vocabulary
        self._ids: dict[str, str] = {}  # that names stand for

    def update(self, session: Session, project: ProjectRow, schema: LabelSchema) -> Linking | None:
        """It learns from trusted work outside the test set."""
        curation, evidence = curation_of(project), evidence_of(project)
        basis = schema, curation.test_texts, replace(evidence, rates=USUAL), project.count("decision")
        with self._changes.since_last(session, project, basis) as changed:
            if changed is None:
                self._linking, self._typed = unlearned(session, project, schema), {}
            if self._linking and changed != []:
                tasks, stored, texts = self._read(session, project, schema, changed)
                by_task: dict[Hashable, list[Document]] = {}
                suggested, documents = shown_suggestions(session, project.key, tasks), []
                for text in texts:
                    task = stored[text.task]
                    (tag,) = (each for each in schema.tags_in(task.data) if each.name == text.tag)
                    opened = partial(open_stored, tag, task, self._file, math.inf)
                    documents.append(with_concepts_taken_away(text.merged(evidence), task, suggested, opened))
                for each in sorted(documents, key=lambda each: each.annotated_at):
                    if each.weight == 1 and not curation.is_test(each.text):
                        by_task.setdefault(int(each.task), []).append(each)
                self._linking = self._linking.learned(by_task | {id_: [] for id_ in tasks if id_ not in by_task})
        return self._linking

    def _read(
        self, session: Session, project: ProjectRow, schema: LabelSchema, changed: list[int] | None
    ) -> tuple[list[int], dict[int, LabelledTask], list[LabelledText]]:
        """The tasks that have changed; or all, if a name in another now stands for something else."""
        tasks = changed or [*islice(latest_ids(session, project.key), constants.LINKED_TASKS)]
        stored = {task.id: task for task in labelled_tasks(session, project.key, tasks)}
        texts = schema.read(stored.values(), file=self._file, ids={})
        if not schema.has_typed_names:
            return tasks, stored, texts
        self._typed |= {task: set() for task in tasks}
        in_others = {id_ for own in self._typed.values() for _, id_ in own}
        for text in texts:
            self._typed[text.task] |= text.typed
        before, self._ids = self._ids, ids_by_name(set[Typed]().union(*self._typed.values()))
        if any(name in in_others for name, _ in before.items() ^ self._ids.items()):
            return self._read(session, project, schema, [*self._typed])
        return tasks, stored, [text.with_ids(self._ids) for text in texts]
