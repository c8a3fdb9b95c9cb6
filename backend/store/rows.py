"""Finding a project's rows by any number of ids."""

from collections.abc import Collection, Iterator
from typing import TypeVar

from sqlalchemy import select
from sqlalchemy.orm import Session

from .tables import NumberedRow

Row = TypeVar("Row", bound=NumberedRow)

_IDS_IN_A_QUERY = 500


def by_id(session: Session, table: type[Row], project: str, ids: Collection[int]) -> dict[int, Row]:
    query = select(table).where(table.project == project)
    return {row.id: row for part in parts(ids) for row in session.scalars(query.where(table.id.in_(part)))}


def parts(ids: Collection[int]) -> Iterator[list[int]]:
    ordered = sorted(ids)
    return (ordered[start : start + _IDS_IN_A_QUERY] for start in range(0, len(ordered), _IDS_IN_A_QUERY))
