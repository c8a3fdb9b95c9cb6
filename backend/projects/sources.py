"""What an operator can give a project before it has annotations."""

import time
import uuid
from pathlib import Path

from ...model.errors import PyramidError
from ...model.learning.documents import is_held_out
from ..settings import Settings
from ..store.database import Database
from ..store.labelled import labelled_tasks
from ..store.tables import ProjectRow, VersionRow
from . import events as projects
from . import versions
from .schema import Guidelines


def set_phrases(database: Database, key: str, phrases: dict[str, list[str]]) -> None:
    with database.write() as session:
        project = projects.lock(session, key)
        guidelines = Guidelines.of(project)
        for label in sorted({label for labels in phrases.values() for label in labels}):
            if not guidelines.current_name(label):
                raise PyramidError(f"the project has no label {label!r}: use {', '.join(guidelines.labels)}")
        project.phrases = phrases
        project.revision += 1


def import_model(settings: Settings, database: Database, key: str, folder: Path) -> tuple[int, list[str]]:
    """Make a folder the next version. Returns its number, and those of its labels that the project lacks."""
    from ...model.learning.rounds import Lineage, untuned
    from ...model.runtime.tagger import Tagger

    tagger = Tagger.load(folder, "cpu")
    with database.read() as session:
        guidelines = Guidelines.of(session.get_one(ProjectRow, key))
        lessons = [text.lesson for text in guidelines.read(labelled_tasks(session, key))]
    # It may have been trained on this project's export, so what is held out so far cannot judge it.
    maybe_seen = {lesson.key: "" for lesson in lessons if is_held_out(lesson.document.text)}
    labels = sorted({label for tag in tagger.tags for label in tag.labels})
    unused = [label for label in labels if not guidelines.current_name(label)]
    if unused == labels:
        raise PyramidError(
            f"the project has none of the model's labels ({', '.join(labels)}): add them, or a label_map"
        )
    version = VersionRow(
        created_at=time.time(),
        documents=0,
        spans=0,
        seconds=0,
        warnings=[],
        decision="imported",
        reason="the operator gave it to the project",
        policy=untuned(tagger).model_dump(),
        lineage=Lineage(learned=maybe_seen).model_dump(),
    )
    with database.write() as session:  # saved under the lock, or a worker might prune it as a leftover
        project = projects.lock(session, key)
        tagger.save(aside := settings.models_dir(key) / f"unpublished-{uuid.uuid4().hex}")
        project.pinned = False
        versions.publish(session, settings, project, version, aside, project.version)
        if lessons:
            projects.data_changed(session, project)
    return version.number, unused
