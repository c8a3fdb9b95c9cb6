"""Each project's recommender, kept ready in a process and renewed when its version or its annotations change."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple, TypeVar

from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from ...model import constants
from ...model.batches import batches
from ...model.devices import gpu_is_broken
from ...model.errors import DamagedError, PyramidError
from ...model.learning.builder import Preferences, RecommenderBuilder, remembered
from ...model.learning.documents import TrainingDocument
from ...model.learning.rounds import Serve
from ...model.learning.version import Lineage, Version
from ...model.runtime.tagger import Tagger
from ...model.scoring.fitting import Rows
from ...model.suggest.recommender import Recommender
from ..labelstudio.options import parse_options
from ..settings import Settings, version_name
from ..store import Database, JobRow, ProjectRow, VersionRow, labelled_tasks, latest_ids
from ..store.decisions import phrase_rules
from . import versions
from .changes import Changes
from .concepts import LearnedConcepts, unlearned
from .curation import curation_of, evidence_of
from .events import changing
from .job_kinds import JobKind
from .opened_sources import OpenedSources
from .schema import LabelSchema
from .scorer_rows import latest_rows, rows_of

log = logging.getLogger(__name__)

T = TypeVar("T")

_RELOAD_SECONDS = 60  # after which a version that could not be loaded is tried again
_UNLOADABLE = "cannot be loaded, so an earlier version or the memory serves"


class Ready(NamedTuple):
    number: int  # of the version, which is an earlier one if the current one cannot be loaded
    name: str  # by which Label Studio knows these suggestions
    recommender: Recommender
    sources: OpenedSources


@dataclass
class _Held:
    """What a process keeps of one project. Each part has a basis, which says what it was made from."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    number: int = 0
    version: Version | None = None
    version_basis: object = None
    reload_at: float = math.inf
    builder: RecommenderBuilder = field(default_factory=RecommenderBuilder)
    sources: OpenedSources = field(default_factory=OpenedSources)
    sources_basis: object = None
    latest: list[TrainingDocument] = field(default_factory=list)  # newest first
    documents: dict[int, list[TrainingDocument]] = field(default_factory=dict)  # of the latest tasks
    rows: dict[int, Rows | None] = field(default_factory=dict)  # of the same, for the scorer
    reviews: int = 0  # that the project had had when those were read
    changes: Changes = field(default_factory=Changes)
    concepts: LearnedConcepts | None = None
    ready: Ready | None = None
    ready_basis: object = None


def load_version(settings: Settings, database: Database, key: str, number: int) -> Version:
    tagger = Tagger.load_moved(settings.version_dir(key, number), settings.device, settings.locate)
    tagger.cache = settings.cache
    with database.read() as session:
        row = session.get_one(VersionRow, (key, number))
        return Version(tagger, Lineage(**row.lineage))


def version_if_it_loads(settings: Settings, database: Database, key: str, number: int) -> Version | None:
    """None for number 0, and for a version that no longer loads, which a training simply replaces."""
    try:
        return load_version(settings, database, key, number) if number else None
    except PyramidError as error:
        log.warning("Project %s: %s", key, error)
        return None


class Recommenders:
    """A model is loaded once for each version, and a task is read once for each change. All share one encoder."""

    def __init__(self, settings: Settings, database: Database, file: Callable[[str], str | None] = lambda url: None):
        self._settings, self._database, self._file = settings, database, file
        self._held: dict[str, _Held] = {}

    def get(self, project: ProjectRow | None, schema: LabelSchema) -> Ready:
        if project is None:
            return Ready(0, version_name(0), RecommenderBuilder().build(None, []), OpenedSources())
        with (held := self._held.setdefault(project.key, _Held())).lock:
            if not held.ready or held.ready_basis != _basis(project, schema) or time.time() > held.reload_at:
                with self._database.read() as session:  # again, as this thread may have waited
                    project = session.get(ProjectRow, project.key)
                if project is None:
                    return self.get(None, schema)
                if schema.options != (options := parse_options(project.options)):
                    schema = replace(schema, options=options)
                held.ready, held.ready_basis = self._renewed(held, project, schema), _basis(project, schema)
            return held.ready

    def with_cpu_fallback(self, work: Callable[[], T]) -> T:
        """If the GPU fails, `work` is done again on the CPU. It must `get` its recommender each time."""
        try:
            return work()
        except Exception:
            if not gpu_is_broken(self._settings.device):
                raise
            log.exception("The GPU has failed, so this process uses the CPU until it is restarted")
            self._settings.device = "cpu"
            self.keep_only(set())
            return work()

    def serving(self, project: ProjectRow, schema: LabelSchema) -> Serve:
        """How any version would be served in this project, but for the slow sources."""
        with (held := self._held.setdefault(project.key, _Held())).lock:
            builder = RecommenderBuilder(self._sources(held, project, schema).fast)
        with self._database.read() as session:
            preferences, rows = _preferences(session, project, schema), latest_rows(session, project)
            linking = unlearned(session, project, schema)

        def serve(version: Version | None, newest_first: Sequence[TrainingDocument]) -> Recommender:
            built = builder.build(version, newest_first, preferences, rows)
            if not (version and linking):
                return built
            latest = reversed(newest_first[: constants.LINKED_TASKS])
            return replace(built, linking=linking.learned({each.key: [each] for each in latest}))

        return serve

    def holds(self, project: ProjectRow) -> bool:
        return project.key in self._held

    def stand_in(self, project: ProjectRow) -> int | None:
        """The version that serves in place of one that cannot be loaded, as far as is known without waiting."""
        held = self._held.get(project.key)
        return held.number if held and held.version_basis == (project.registered_at, project.version) else None

    def keep_only(self, keys: set[str]) -> None:
        for key in self._held.keys() - keys:
            self._held.pop(key, None)

    def _renewed(self, held: _Held, project: ProjectRow, schema: LabelSchema) -> Ready:
        if held.version_basis != (basis := (project.registered_at, project.version)) or time.time() > held.reload_at:
            held.number, held.version = self._usable_version(project)
            if held.version_basis == basis and held.number == project.version:  # it loads again
                with suppress(DBAPIError), self._database.write() as session:
                    if _UNLOADABLE in ((job := session.get_one(JobRow, (project.key, JobKind.TRAIN))).message or ""):
                        job.message = None
            held.version_basis = basis
            held.reload_at = math.inf if held.number == project.version else time.time() + _RELOAD_SECONDS
        with self._database.read() as session:
            held.latest = self._latest(session, held, project, schema)
            rows, preferences = _rows(session, held, project), _preferences(session, project, schema)
            held.concepts = held.concepts or LearnedConcepts(self._file)
            linking = held.concepts.update(session, project, schema)
        held.builder.other_sources = self._sources(held, project, schema).fast
        built = replace(held.builder.build(held.version, held.latest, preferences, rows), linking=linking)
        return Ready(held.number, versions.suggestion_name(project, held.number), built, held.sources)

    def _sources(self, held: _Held, project: ProjectRow, schema: LabelSchema) -> OpenedSources:
        basis = project.registered_at, project.sources_revision, _wording(project, schema)
        if held.sources_basis != basis:
            renewed = held.sources.renewed(
                self._settings, self._database, project, schema, lambda: held.latest[: constants.LLM_EXAMPLES]
            )
            held.sources, held.sources_basis = renewed, basis
        return held.sources

    def _usable_version(self, project: ProjectRow) -> tuple[int, Version | None]:
        """The current version; or if its folder is damaged or its encoder gone, the latest earlier one that loads."""
        with self._database.read() as session:
            numbers = [project.version, *versions.earlier(session, project)] if project.version else []
        for number in numbers:
            try:
                return number, load_version(self._settings, self._database, project.key, number)
            except PyramidError as error:
                fault = f"{version_name(number)} {_UNLOADABLE}: {error}"
                log.error("Project %s: %s", project.key, fault)
                with suppress(DBAPIError), changing(self._database, project.key) as (session, locked):
                    if isinstance(error, DamagedError):  # else a worker that has the encoder would train for ever
                        locked.note("damage")
                    if number == project.version:
                        session.get_one(JobRow, (project.key, JobKind.TRAIN)).message = fault
        return 0, None

    def _latest(
        self, session: Session, held: _Held, project: ProjectRow, schema: LabelSchema
    ) -> list[TrainingDocument]:
        """The documents for the phrase memory, newest first. Only tasks that have changed or are not held are read."""
        curation, evidence = curation_of(project), evidence_of(project)

        def newest_first(known: dict[int, list[TrainingDocument]]) -> Iterator[TrainingDocument]:
            for ids in batches(latest_ids(session, project.key), lambda _: 1, 50):
                if missing := [task for task in ids if task not in known]:
                    for task in labelled_tasks(session, project.key, missing):
                        texts = schema.read([task], file=self._file)
                        known[task.id] = [t.merged(evidence) for t in texts if not curation.is_test(t.text)]
                held.documents |= {id_: known.get(id_, []) for id_ in ids}
                yield from (document for id_ in ids for document in held.documents[id_])

        basis = schema, curation, evidence, project.sources_revision, project.count("decision", "vote")
        with held.changes.since_last(session, project, basis) as changed:
            known, held.documents = {} if changed is None else held.documents, {}
            held.rows = {} if changed is None else held.rows
            for id_ in changed or ():
                known.pop(id_, None)
                held.rows.pop(id_, None)
            return remembered(newest_first(known))[::-1]


def _rows(session: Session, held: _Held, project: ProjectRow) -> dict[str, Rows]:
    """Of the latest tasks. Only those that are not held are read."""
    tasks = [*islice(held.documents, constants.SCORED_TASKS)]
    if held.reviews != project.count("review"):
        held.rows, held.reviews = {}, project.count("review")
    known = held.rows | rows_of(session, project, [task for task in tasks if task not in held.rows])
    held.rows = {task: known.get(task) for task in tasks}
    return {str(task): rows for task, rows in held.rows.items() if rows}


def _preferences(session: Session, project: ProjectRow, schema: LabelSchema) -> Preferences:
    if not project.count("phrase"):
        return schema.preferences
    return replace(schema.preferences, decided=phrase_rules(session, project.key).renamed(schema.current_name))


def _basis(project: ProjectRow, schema: LabelSchema) -> object:
    numbers = project.registered_at, project.version, project.revision, project.plain_revision, project.count("review")
    return numbers, schema, _wording(project, schema)


def _wording(project: ProjectRow, schema: LabelSchema) -> object:
    """What sources are told. The hints are the schema's, which may be older than the project's config."""
    return [*schema.hints.items()], project.instructions
