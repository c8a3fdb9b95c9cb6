"""A project's sources, as one process holds them open."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from sqlalchemy.exc import DBAPIError

from ...model.suggest.catalogue import FAST, SLOW, Kind, Opened, Spec, open_source
from ...model.suggest.source import Brief
from ...model.text import Document
from ..settings import Settings
from ..store import Database, ProjectRow, SourceRow
from ..store.sources import sources_of
from .asking import SlowSource
from .schema import LabelSchema
from .sources import PREDICTIONS

_PATTERNS_NAMED = 10  # in a message, which has to stay readable


@dataclass
class OpenedSources:
    fast: list[Opened] = field(default_factory=list)
    slow: list[SlowSource] = field(default_factory=list)
    uses_predictions: bool = True
    _held: dict[object, Opened | SlowSource] = field(default_factory=dict)  # by what each was made from
    _reported: set[str] = field(default_factory=set)

    def renewed(
        self,
        settings: Settings,
        database: Database,
        project: ProjectRow,
        schema: LabelSchema,
        examples: Callable[[], Sequence[Document]],
    ) -> "OpenedSources":
        """Those that have not changed stay open."""
        new, hints = OpenedSources(), schema.hints
        brief = Brief(hints, settings.device, project.instructions, examples)
        with database.read() as session:
            for row in sources_of(session, project.key):
                spec, basis = Spec(**row.spec), (project.registered_at, row.name, row.added_at)
                if spec.kind in FAST:
                    held = self._held.get(basis)
                    new._held[basis] = fast = (
                        held if isinstance(held, Opened) else open_source(spec, row.content, brief)
                    )
                    new.fast.append(fast)
                elif spec.kind in SLOW and not row.retired:
                    # An LLM is cheap to open, and after a new budget it must not go on resting.
                    renewal = project.sources_revision if spec.kind is Kind.LLM else None
                    held = self._held.get(key := (basis, renewal, project.instructions, *hints.items()))
                    new._held[key] = slow = held if isinstance(held, SlowSource) else SlowSource(database, row, brief)
                    new.slow.append(slow)
                new.uses_predictions &= spec != PREDICTIONS
        return new

    def report_stopped(self, database: Database, key: str) -> None:
        """Let `status` name any pattern that had to be stopped."""
        for each in self.fast:
            if not self._reported.issuperset(stopped := dict(getattr(each.source, "stopped", {}))):
                self._reported.update(stopped)
                faults = (f"the pattern {pattern[:200]} {fault}" for pattern, fault in stopped.items())
                with suppress(DBAPIError), database.write() as session:
                    if row := session.get(SourceRow, (key, each.name)):
                        row.message = "; ".join(islice(faults, _PATTERNS_NAMED))
