"""The preset of a project's next model. Training, refining, the review and `doctor` all ask here."""

from collections.abc import Iterable

from sqlalchemy.orm import Session

from ...model import constants
from ...model.encoders.choice import Chosen, choose_preset
from ...model.presets import Preset
from ..labelstudio.options import parse_options
from ..settings import Settings
from ..store import Database, JobRow, ProjectRow
from ..store.labelled import count_labelled
from . import versions
from .job_kinds import JobKind
from .recommenders import version_if_it_loads

_REJECTED = "rejected encoders"  # in the training's job row, with the number of labelled tasks at that time


def preset_of(settings: Settings, database: Database, project: ProjectRow, texts: Iterable[str]) -> Chosen:
    """That of its imported model; or the one that it or the server names; or the one for these texts of it."""
    with database.read() as session:
        number, rejected = versions.to_continue(session, project), _rejected(session, project.key)
    current = version_if_it_loads(settings, database, project.key, number)
    base = version_if_it_loads(settings, database, project.key, current.lineage.base) if current else None
    named = base.tagger.preset if base else settings.project_preset(parse_options(project.options).preset)
    return choose_preset(named, texts, settings.device, current.tagger.preset if current else None, rejected)


def note_rejected(session: Session, key: str, preset: Preset) -> None:
    """Or a project would try a worse encoder at each training, and its own model would learn no more."""
    job = session.get_one(JobRow, (key, JobKind.TRAIN))
    job.seen = job.seen | {_REJECTED: [preset.encoders, count_labelled(session, key)]}


def _rejected(session: Session, key: str) -> list[str]:
    """They get another try when the project has grown by half, or has lost tasks."""
    job = session.get(JobRow, (key, JobKind.TRAIN))
    encoders, tasks = (job and job.seen.get(_REJECTED)) or ([], 0)
    return encoders if tasks <= count_labelled(session, key) < constants.GROWTH_TO_RESTART * tasks else []
