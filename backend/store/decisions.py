"""Queries of what a lead has decided."""

from collections.abc import Collection, Iterable

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from ...model.text.decisions import PhraseRule, PhraseRules
from .rows import in_parts
from .tables import DecisionRow


def decisions_of(session: Session, project: str) -> list[DecisionRow]:
    """Oldest first."""
    query = select(DecisionRow).where(DecisionRow.project == project)
    return list(session.scalars(query.order_by(DecisionRow.made_at)))


def phrase_rules(session: Session, project: str) -> PhraseRules:
    """With the labels as they were called when each was decided."""
    query = select(DecisionRow).where(DecisionRow.project == project, DecisionRow.task_id.is_(None))
    rows = session.scalars(query.order_by(DecisionRow.made_at))
    return PhraseRules(PhraseRule(**row.content, id=row.id, made_at=row.made_at) for row in rows)


def on_places(session: Session, project: str, tasks: Collection[int]) -> Iterable[DecisionRow]:
    query = select(DecisionRow).where(DecisionRow.project == project, DecisionRow.task_id.in_(tasks))
    return session.scalars(query.order_by(DecisionRow.made_at))


def delete_decisions_of_tasks(session: Session, project: str, tasks: Collection[int]) -> None:
    for part in in_parts(tasks):
        session.execute(delete(DecisionRow).where(DecisionRow.project == project, DecisionRow.task_id.in_(part)))
