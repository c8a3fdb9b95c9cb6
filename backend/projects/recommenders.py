"""Each project's current model and phrase memory, kept ready in a process."""

import logging
import threading
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from ...model.cache import Cache
from ...model.errors import DamagedError
from ...model.learning.rounds import Lineage, Version
from ...model.runtime.tagger import Tagger
from ...model.suggest.combine import Policy
from ...model.suggest.memory import Memory
from ...model.suggest.recommender import Assistant, latest, remember
from ..settings import Settings
from ..store.database import Database
from ..store.labelled import labelled_ids, labelled_tasks
from ..store.tables import ProjectRow, VersionRow
from . import events as projects
from . import jobs, versions
from .schema import Guidelines

log = logging.getLogger(__name__)


class Ready(NamedTuple):
    number: int  # of the version, which is an earlier one if the current one is damaged
    assistant: Assistant


@dataclass
class _Held:
    wanted: int = -1
    number: int = 0
    version: Version | None = None
    basis: object = None  # what `ready` was built from
    ready: Ready | None = None


def load_version(settings: Settings, database: Database, key: str, number: int) -> Version:
    tagger = Tagger.load(settings.version_dir(key, number), settings.device)
    tagger.cache = Cache(settings.cache_dir)
    with database.read() as session:
        row = session.get_one(VersionRow, (key, number))
        return Version(tagger, Policy(**row.policy), Lineage(**row.lineage))


class Assistants:
    """A model is loaded once for each version, and a memory built once for each change. All share one encoder."""

    def __init__(self, settings: Settings, database: Database, file: Callable[[str], str | None] = lambda url: None):
        self._settings, self._database, self._file = settings, database, file
        self._held: dict[str, _Held] = defaultdict(_Held)
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def get(self, project: ProjectRow | None, guidelines: Guidelines) -> Ready:
        if project is None:
            return Ready(0, Assistant(None, Policy(), Memory()))
        with self._locks[project.key]:
            held = self._held[project.key]
            if held.wanted != project.version:
                held.number, held.version = self._whole_version(project)
                held.wanted = project.version
            if not held.ready or held.basis != (held.number, project.revision, guidelines):
                held.ready = Ready(held.number, self._assistant(project.key, held.version, guidelines))
                held.basis = held.number, project.revision, guidelines
            return held.ready

    def keep_only(self, keys: set[str]) -> None:
        for key in self._held.keys() - keys:
            self._held.pop(key, None)

    def _whole_version(self, project: ProjectRow) -> tuple[int, Version | None]:
        with self._database.read() as session:
            numbers = [project.version, *versions.earlier(session, project)] if project.version else []
        for number in numbers:
            try:
                return number, load_version(self._settings, self._database, project.key, number)
            except DamagedError as error:
                log.error("Project %s: %s; an earlier version serves until a new one is trained", project.key, error)
                with self._database.write() as session:
                    projects.lock(session, project.key)
                    jobs.schedule(session, project.key, jobs.Kind.TRAIN)
        return 0, None

    def _assistant(self, key: str, version: Version | None, guidelines: Guidelines) -> Assistant:
        with self._database.read() as session:
            tasks = labelled_tasks(session, key, labelled_ids(session, key)[::-1])
            lessons = latest(text.lesson for task in tasks for text in guidelines.read([task], file=self._file))
            listed = session.get_one(ProjectRow, key).phrases
        known = {text: [*filter(None, map(guidelines.current_name, labels))] for text, labels in listed.items()}
        memory = remember(guidelines.trusted(lessons), version.lineage.learned if version else {}, known)
        if version is None:
            return Assistant(None, guidelines.policy(Policy()), memory)
        return Assistant(version.tagger.renamed(guidelines.current_name), guidelines.policy(version.policy), memory)
