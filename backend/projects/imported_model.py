"""Making a model folder a project's next version."""

import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from ...model.atomic import replacing
from ...model.errors import PyramidError
from ...model.learning.documents import is_held_out
from ...model.learning.version import Lineage
from ...model.text.decisions import PhraseRules
from ..settings import Settings
from ..store import Database, ProjectRow, VersionRow, labelled_tasks, queries
from . import versions
from .events import changing
from .schema import LabelSchema
from .vocabulary import set_vocabulary

if TYPE_CHECKING:
    from ...model.runtime.tagger import Tagger


def import_model(
    settings: Settings, database: Database, key: str, folder: Path, rename: Callable[[str], str | None] = str
) -> tuple[int, list[str]]:
    """Make a folder the next version. Returns its number, and those of its labels that the project lacks.

    A project that has no vocabulary gets the model's.
    """
    from ...model.runtime.tagger import Tagger

    tagger = Tagger.load(folder, "cpu").renamed(lambda label: rename(label) or label)
    tagger.set_decided(PhraseRules())  # this project could neither list nor undo them
    vocabulary = tagger.linking.linker.vocabulary if tagger.linking else None
    tagger.set_linking(None)  # a project links by its own annotations
    with database.read() as session:
        schema = LabelSchema.of(session.get_one(ProjectRow, key))
        documents = schema.read(labelled_tasks(session, key))
    # It may have been trained on this project's export, so what is held out so far cannot judge it.
    maybe_seen = frozenset(document.key for document in documents if is_held_out(document.text))
    unused = [label for label in tagger.labels if not schema.current_name(label)]
    choices = sorted(tagger.chooser.classes.kinds) if tagger.chooser else []
    kinds = schema.preferences.kinds
    if unused == tagger.labels and not any(kinds is None or kind in kinds for kind in choices):
        names = ", ".join([*unused, *choices])
        raise PyramidError(f"the project has none of the model's labels ({names}): add them, a label_map or --map")
    _adopt_encoders(settings, tagger, folder)
    version = VersionRow(created_at=time.time(), decision="imported", reason="the operator gave it to the project")
    with changing(database, key) as (session, project):  # saved under the lock, or a worker might prune it
        tagger.save(aside := settings.models_dir(key) / f"unpublished-{uuid.uuid4().hex}")
        base = Lineage(base=queries.next_version_number(session, key), maybe_seen=maybe_seen)
        project.pinned, project.best_version, version.lineage = False, 0, base.model_dump(mode="json")
        project.note("choice")
        versions.publish(session, settings, project, version, aside, project.version)
    if vocabulary and not schema.vocabulary:
        set_vocabulary(database, key, folder.resolve().name, list(vocabulary))
    return version.number, unused


def _adopt_encoders(settings: Settings, tagger: "Tagger", folder: Path) -> None:
    """Copy those that lie inside the model's folder into the data folder, so that the first may be deleted."""
    places = {}
    for name, part in tagger.encoders.parts.items():
        if Path(name).is_relative_to(folder.resolve()):
            places[name] = place = settings.data_dir / "encoders" / part.hash
            if not place.exists():
                with replacing(place) as new:
                    part.save(new)
    preset = tagger.preset.with_encoders(lambda name: str(places.get(name, name)))
    tagger.description = tagger.description.model_copy(update={"preset": preset})
