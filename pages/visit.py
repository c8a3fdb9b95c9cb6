"""What a screen has to work with, and what it gives back."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import urlencode

from flask import Response, request
from sqlalchemy.orm import Session

from ..backend.projects import events
from ..backend.projects.schema import LabelSchema
from ..backend.projects.status import ProjectStatus
from ..backend.settings import Settings
from ..backend.store import Database, ProjectRow
from ..backend.web.app import Services

Values = dict[str, Any]
"""For a screen's template. `notices` are sentences that say what was done."""

ROWS = 25  # of a table that has pages


@dataclass(frozen=True)
class Visit:
    """One request about one project."""

    services: Services
    project: ProjectRow

    @property
    def settings(self) -> Settings:
        return self.services.settings

    @property
    def database(self) -> Database:
        return self.services.database

    @cached_property
    def schema(self) -> LabelSchema:
        return LabelSchema.of(self.project)

    @cached_property
    def status(self) -> ProjectStatus:
        return self.services.statuses.read(self.project.key)[0]

    @contextmanager
    def changing(self) -> Iterator[tuple[Session, ProjectRow]]:
        with events.changing(self.database, self.project.key) as transaction:
            yield transaction

    def address(self, page: str = "", **query: object) -> str:
        """It is relative, so that it works behind a proxy at any path. Empty values are left out."""
        wanted = {"project": self.project.key, "page": page, **query}
        return "./?" + urlencode({name: value for name, value in wanted.items() if value}, errors="replace")

    def in_studio(self, **query: object) -> str | None:
        """The project's address in Label Studio, if that is known."""
        if studio := self.settings.label_studio_public_url or self.settings.label_studio_url:
            return f"{studio.rstrip('/')}/projects/{self.project.label_studio_id}/data?{urlencode(query)}".rstrip("?")
        return None


Action = Callable[[Visit], str | Values]
"""It gives the address to go on to, or more values for the screen that it was pressed on."""


@dataclass(frozen=True)
class Screen:
    name: str  # in an address, and of its template
    title: str
    show: Callable[[Visit], Values | Response]
    actions: Mapping[str, Action] = field(default_factory=dict)


def number(name: str, lowest: int = 0) -> int:
    """From the address or the form. What is no such number counts as the lowest."""
    return min(max(request.values.get(name, lowest, int), lowest), 2**62)


class Paging(NamedTuple):
    """A table's rows from `skip` on. Whoever reads them asks for one more, to see whether any follow."""

    name: str  # of the number in the address
    skip: int
    rows: list[Any]
    has_more: bool

    @classmethod
    def of(cls, name: str, read: Callable[[int, int], list[Any]]) -> "Paging":
        rows = read(skip := number(name), ROWS + 1)
        return cls(name, skip, rows[:ROWS], len(rows) > ROWS)
