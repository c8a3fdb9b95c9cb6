"""Each project's recommender, kept ready in a process and renewed when its version or its annotations change."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from ...model.errors import DamagedError
from ...model.learning.builder import build_recommender, remembered
from ...model.learning.version import Lineage, Version
from ...model.runtime.tagger import Tagger
from ...model.suggest.combine import DecisionRule
from ...model.suggest.recommender import Recommender
from ..settings import Settings
from ..store import Database, ProjectRow, VersionRow, labelled_ids, labelled_tasks
from . import jobs, versions
from .events import lock_project
from .job_kinds import JobKind
from .schema import LabelSchema

log = logging.getLogger(__name__)


@dataclass
class _Held:
    lock: threading.Lock = field(default_factory=threading.Lock)
    wanted: int = -1  # the project's version when `version` was loaded
    number: int = 0
    version: Version | None = None
    basis: object = None  # what `recommender` was built from
    recommender: Recommender | None = None


def load_version(settings: Settings, database: Database, key: str, number: int) -> Version:
    tagger = Tagger.load(settings.version_dir(key, number), settings.device)
    tagger.cache = settings.cache
    with database.read() as session:
        row = session.get_one(VersionRow, (key, number))
        return Version(tagger, DecisionRule(**row.rule), Lineage(**row.lineage))


class Recommenders:
    """A model is loaded once for each version, and a memory built once for each change. All share one encoder."""

    def __init__(self, settings: Settings, database: Database, file: Callable[[str], str | None] = lambda url: None):
        self._settings, self._database, self._file = settings, database, file
        self._held: dict[str, _Held] = {}

    def get(self, project: ProjectRow | None, schema: LabelSchema) -> tuple[int, Recommender]:
        """With the number of its version, which is an earlier one if the current one is damaged."""
        if project is None:
            return 0, build_recommender(None, [])
        with (held := self._held.setdefault(project.key, _Held())).lock:
            if held.wanted != project.version:
                held.number, held.version = self._whole_version(project)
                held.wanted = project.version
            if not held.recommender or held.basis != (held.number, project.revision, schema):
                held.recommender = self._build(project.key, held.version, schema)
                held.basis = held.number, project.revision, schema
            return held.number, held.recommender

    def keep_only(self, keys: set[str]) -> None:
        for key in self._held.keys() - keys:
            self._held.pop(key, None)

    def _whole_version(self, project: ProjectRow) -> tuple[int, Version | None]:
        """The current version, or if its folder is damaged, the latest earlier one that is not."""
        with self._database.read() as session:
            numbers = [project.version, *versions.earlier(session, project)] if project.version else []
        for number in numbers:
            try:
                return number, load_version(self._settings, self._database, project.key, number)
            except DamagedError as error:
                log.error("Project %s: %s; an earlier version serves until a new one is trained", project.key, error)
                with self._database.write() as session:
                    lock_project(session, project.key)
                    jobs.make_due(session, project.key, JobKind.TRAIN)
        return 0, None

    def _build(self, key: str, version: Version | None, schema: LabelSchema) -> Recommender:
        version = version and replace(version, tagger=version.tagger.renamed(schema.current_name))
        with self._database.read() as session:
            listed = session.get_one(ProjectRow, key).phrases
            phrases = {text: [*filter(None, map(schema.current_name, labels))] for text, labels in listed.items()}
            tasks = labelled_tasks(session, key, labelled_ids(session, key)[::-1])
            documents = remembered(text.document for task in tasks for text in schema.read([task], file=self._file))
        return build_recommender(version, documents[::-1], phrases, schema.overrule, schema.options.leave_out_random)
