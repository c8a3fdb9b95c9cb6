"""A project's sources of spans: adding and removing them, and their record."""

import time
from collections import Counter, defaultdict
from typing import Any

from sqlalchemy.orm import Session

from ...model import constants
from ...model.errors import PyramidError
from ...model.scoring.features import MODEL
from ...model.suggest.catalogue import SLOW, Kind, Spec
from ...model.suggest.record import Outcome, is_matched
from ...model.text.intervals import share_interval
from ..labelstudio.config import ConfigError
from ..store import ProjectRow, SourceRow, VocabularyRow
from ..store.sources import delete_answers_of_source, latest_outcomes, sources_of
from .curation import evidence_of
from .schema import LabelSchema
from .vocabulary import remove_vocabulary

PREDICTIONS = Spec(name=Kind.PREDICTIONS, kind=Kind.PREDICTIONS)
"""Every project has this source. It has a row only once it has been removed, and that row is `retired`."""

VOCABULARY = "vocabulary"  # it proposes no spans, but is listed and removed as a source is


def add(session: Session, project: ProjectRow, spec: Spec, content: Any = None) -> None:
    """One of the same name is replaced, and starts with a clean record. An LLM that only gets a new budget does not.

    A model always is, as its folder may hold other weights by now.
    """
    row, fields = session.get(SourceRow, (project.key, spec.name)), spec.model_dump(mode="json")
    if (
        row
        and spec.kind not in (Kind.PREDICTIONS, Kind.CLASSIFIER, Kind.GLINER)
        and (row.spec | {"budget": spec.budget}, row.content) == (fields, content)
    ):
        if spec.kind is not Kind.LLM:
            return
        if row.retired:  # or its record would retire it again at the next training
            row.added_at = time.time()
        row.spec, row.calls, row.retired, row.message = fields, 0, False, None
    else:
        if row:
            _delete(session, row)
        if spec.kind is not Kind.PREDICTIONS:
            session.add(
                SourceRow(project=project.key, name=spec.name, spec=fields, content=content, added_at=time.time())
            )
    project.revision = project.sources_revision = project.revision + 1


def remove(session: Session, project: ProjectRow, name: str) -> None:
    row, vocabulary = session.get(SourceRow, (project.key, name)), session.get(VocabularyRow, project.key)
    if not row and name in (VOCABULARY, vocabulary and vocabulary.name):
        remove_vocabulary(session, project)
        return
    if name == PREDICTIONS.name:
        fields = PREDICTIONS.model_dump(mode="json")
        session.merge(SourceRow(project=project.key, name=name, spec=fields, added_at=time.time(), retired=True))
    elif row:
        _delete(session, row)
    else:
        listed = [each.name for each in (*sources_of(session, project.key), vocabulary, PREDICTIONS) if each]
        names = ", ".join(dict.fromkeys(listed))
        raise PyramidError(f"project {project.key} has no source {name!r}: choose one of {names}")
    project.revision = project.sources_revision = project.revision + 1


def retire_matched(session: Session, project: ProjectRow, schema: LabelSchema) -> None:
    """Stop asking the slow sources that the project's own model has caught up with."""
    slow = [row for row in sources_of(session, project.key, SLOW) if not row.retired]
    latest = _outcomes(session, project, schema) if slow and project.version else []
    for row in slow:
        if is_matched(row.name, latest):
            row.retired = True
            project.revision = project.sources_revision = project.asked_revision = project.revision + 1


def describe(session: Session, project: ProjectRow) -> list[dict[str, Any]]:
    """Each source with its record, and the project's own model beside them."""
    try:
        tasks = _outcomes(session, project, LabelSchema.of(project))
    except ConfigError:
        tasks = []
    counts = defaultdict[tuple[str, str | None], list[tuple[int, int]]](list)  # right and proposed, in each task
    for task in tasks:
        right, proposed = Counter[tuple[str, str | None]](), Counter[tuple[str, str | None]]()
        for each in task:
            for key in ((each.source, None), (each.source, each.label)):
                right[key], proposed[key] = right[key] + each.right, proposed[key] + each.proposed
        for kind, count in proposed.items():
            counts[kind].append((right[kind], count))

    def figures(name: str, label: str | None = None) -> dict[str, Any]:
        right, proposed = (sum(each[side] for each in counts.get((name, label), ())) for side in (0, 1))
        interval = list(share_interval(counts[name, label])) if proposed else None
        return {
            "proposed": proposed,
            "right": right,
            "precision": right / proposed if proposed else None,
            "interval": interval,
        }

    rows = {row.name: row for row in sources_of(session, project.key)}
    listed = [(Spec(**row.spec), row) for row in rows.values() if row.name != PREDICTIONS.name]
    unlisted = [PREDICTIONS] * ((PREDICTIONS.name, None) in counts and PREDICTIONS.name not in rows)
    described: list[dict[str, Any]] = [
        {"name": spec.name, "kind": str(spec.kind), "model": spec.model or None, "size": spec.size or None}
        | {"calls": row.calls if row and spec.kind is Kind.LLM else None, "budget": spec.budget or None}
        | {"retired": bool(row and row.retired), "message": row and (row.message or lost_labels(project, spec))}
        for spec, row in (*listed, *((spec, None) for spec in unlisted))
    ]
    if described and (MODEL, None) in counts:
        described.append(dict.fromkeys(described[0]) | {"name": MODEL, "kind": MODEL, "retired": False})
    if vocabulary := session.get(VocabularyRow, project.key) if project.vocabulary else None:
        about = {"name": vocabulary.name, "kind": VOCABULARY, "size": vocabulary.size, "retired": False}
        described.append(dict.fromkeys(("model", "calls", "budget", "message")) | about)
    return [
        each
        | figures(each["name"])
        | {
            "labels": {
                label: figures(name, label)
                for name, label in sorted(k for k in counts if k[1])
                if name == each["name"] and label
            }
        }
        for each in described
    ]


def lost_labels(project: ProjectRow, spec: Spec) -> str | None:
    """A message if the source was given labels that the labeling config no longer has."""
    try:
        schema = LabelSchema.of(project)
    except ConfigError:
        return None
    if lost := ", ".join(
        sorted({repr(name) for name in spec.labels.values() if name and not schema.current_name(name)})
    ):
        return f"the labeling config no longer has {lost}: give the new name in `label_map`, or run `start-from` again"
    return None


def _outcomes(session: Session, project: ProjectRow, schema: LabelSchema) -> list[list[Outcome]]:
    """Newest first, under today's labels. Doubted work proves nothing, and nor does what a replaced source did."""
    rows = latest_outcomes(session, project.key, constants.SCORED_TASKS)
    since = {row.name: row.added_at for row in sources_of(session, project.key)} if rows else {}
    evidence = evidence_of(project)
    return [
        [
            Outcome(source, label, *rest)
            for source, written, *rest in row.outcomes
            if row.stored_at >= since.get(source, 0) and (label := schema.current_name(written))
        ]
        for row in rows
        if evidence.trusts(row.task_id, row)
    ]


def _delete(session: Session, row: SourceRow) -> None:
    delete_answers_of_source(session, row.project, row.name)
    session.delete(row)
    session.flush()
