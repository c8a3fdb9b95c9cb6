"""Format 5: the scorer's rows, decisions, vocabularies, what versions learned, and no answer that may be a failure."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable
from typing import Any

from alembic import op
from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    LargeBinary,
    Text,
    cast,
    column,
    exists,
    false,
    select,
    table,
    union,
)

revision = "5"
down_revision = "4"


def upgrade() -> None:
    _sources()
    _offers()
    _lineages()
    _deletions()
    _rewrite("suggestions", "proposals", _proposals)
    _rewrite("annotations", "proposals", lambda old: [[*each, False] for each in _proposals(old)])
    _rewrite("annotations", "outcomes", _outcomes)
    _options()
    _screenings()
    _decisions()
    _vocabularies()
    _downloads()
    op.add_column("projects", Column("task_count", BigInteger))
    op.add_column("projects", Column("happened", JSON, nullable=False, server_default="{}"))
    # These copy their tables, which no other table refers to.
    with op.batch_alter_table("versions") as versions:
        versions.drop_column("policy")
        versions.drop_column("slips")
    with op.batch_alter_table("jobs") as jobs:
        jobs.drop_column("queued_until")
        jobs.add_column(Column("seen", JSON, nullable=False, server_default="{}"))


def _vocabularies() -> None:
    op.create_table(
        "vocabularies",
        Column("project", Text, ForeignKey("projects.key", ondelete="CASCADE"), primary_key=True),
        Column("name", Text, nullable=False),
        Column("size", BigInteger, nullable=False),
        Column("concepts", LargeBinary, nullable=False),
    )
    op.add_column("projects", Column("vocabulary", Text, nullable=False, server_default=""))


def _decisions() -> None:
    op.create_table(
        "decisions",
        Column("project", Text, ForeignKey("projects.key", ondelete="CASCADE"), primary_key=True),
        Column("id", Text, primary_key=True),
        Column("made_at", Double, nullable=False),
        Column("task_id", BigInteger),
        Column("content", JSON, nullable=False),
    )
    op.create_index("decisions_by_task", "decisions", ["project", "task_id"])
    op.add_column("annotations", Column("made_at", Double, nullable=False, server_default="0"))
    op.add_column("annotations", Column("changes", JSON))
    op.add_column("findings", Column("is_dispute", Boolean, nullable=False, server_default=false()))
    op.add_column("findings", Column("decided_by", Text))
    standing = ["project", "is_dispute", "dismissed", "decided_by", "score", "id", "task_id"]
    op.create_index("findings_by_score", "findings", standing)
    op.add_column("readings", Column("tokens", BigInteger, nullable=False, server_default="1"))
    op.add_column("readings", Column("rows", JSON))
    op.add_column("readings", Column("task_id", BigInteger, nullable=False, server_default="0"))
    readings = table("readings", *map(column, ("project", "key", "task_id", "fingerprint")))
    for project, key in op.get_bind().execute(select(readings.c.project, readings.c.key)).all():
        this = readings.update().where(readings.c.project == project, readings.c.key == key)
        # It lacks its model's size. With no fingerprint, the next review reads the text anew.
        op.execute(this.values(task_id=int(key.partition("/")[0]), fingerprint=""))
    op.create_index("readings_by_task", "readings", ["project", "task_id"])


def _downloads() -> None:
    op.create_table(
        "downloads",
        Column("project", Text, ForeignKey("projects.key", ondelete="CASCADE"), primary_key=True),
        Column("id", Text, primary_key=True),
        Column("asked_at", Double, nullable=False),
        Column("wanted", JSON, nullable=False),
        Column("made_at", Double),
        Column("name", Text),
        Column("size", BigInteger, nullable=False),
        Column("notes", JSON, nullable=False),
    )


def _sources() -> None:
    sources = table("sources", column("project"), column("name"), column("spec", JSON), column("content", JSON))
    answers = table("answers", column("project"), column("source"), column("spans"))
    database = op.get_bind()
    for project, name, spec in database.execute(select(sources.c.project, sources.c.name, sources.c.spec)).all():
        if spec["kind"] in ("llm", "gliner"):
            # Format 4 has the same empty list for a refusal, or a text that was never read, as for "no entities".
            is_empty = cast(answers.c.spans, Text) == "[]"
            op.execute(answers.delete().where(answers.c.project == project, answers.c.source == name, is_empty))
        elif spec["kind"] == "phrases" and not spec.get("labels"):
            is_this = (sources.c.project == project) & (sources.c.name == name)
            phrases = database.execute(select(sources.c.content).where(is_this)).scalar_one()
            labels = {label: label for each in phrases.values() for label in each}
            op.execute(sources.update().where(is_this).values(spec=spec | {"labels": labels}))


def _offers() -> None:
    """A process that knew only format 1 could still write an annotation's labels in place of their id."""
    annotations = table("annotations", column("project"), column("offered", JSON))
    offers = table("offers", column("project"), column("id"), column("labels", JSON))
    written, database = cast(annotations.c.offered, Text), op.get_bind()
    stored = {(project, id_) for project, id_ in database.execute(select(offers.c.project, offers.c.id))}
    for project, text in database.execute(
        select(annotations.c.project, written).where(written.like("{%")).distinct()
    ).all():
        id_ = hashlib.sha256(text.encode()).hexdigest()[:32]
        if (project, id_) not in stored:
            op.execute(offers.insert().values(project=project, id=id_, labels=json.loads(text)))
        op.execute(annotations.update().where(annotations.c.project == project, written == text).values(offered=id_))


def _lineages() -> None:
    """Format 4 has only a hash of a version's lenders. They are the present ones if the newest has that hash too."""
    versions = table("versions", *map(column, ("project", "number", "decision", "pruned")), column("lineage", JSON))
    sources, database = table("sources", column("project"), column("spec", JSON)), op.get_bind()
    known = (select(table(name, column("key"))) for name in ("projects", "erased_projects"))
    keys = database.scalars(union(*known)).all()  # one that was erased and connected anew is in both
    for project in keys:
        specs = database.scalars(select(sources.c.spec).where(sources.c.project == project))
        present, base = [spec["model"] for spec in specs if spec["kind"] == "project"], 0
        rows = database.execute(select(versions).where(versions.c.project == project).order_by(versions.c.number)).all()
        for row in rows:
            base = row.number if row.decision == "imported" else base
            if not row.pruned:
                is_as_now = row.lineage.get("taught_by") == rows[-1].lineage.get("taught_by")
                new = _lineage(row.lineage, base, present if is_as_now else [key for key in keys if key != project])
                is_this = (versions.c.project == project) & (versions.c.number == row.number)
                op.execute(versions.update().where(is_this).values(lineage=new))


def _deletions() -> None:
    """Deleting an annotated task deleted no version then, so it must not now: it counts as never annotated."""
    annotations = table("annotations", column("project"), column("task_id"))
    tasks = table("tasks", column("project"), column("id"), column("deleted", Boolean), column("forgotten", Boolean)).c
    is_its = (tasks.project == annotations.c.project) & (tasks.id == annotations.c.task_id)
    op.execute(annotations.update().where(exists().where(is_its, tasks.deleted, ~tasks.forgotten)).values(task_id=None))


def _lineage(old: dict[str, Any], last_imported: int, lenders: list[str]) -> dict[str, Any]:
    """Format 4 does not say which tasks a version borrowed, or which the sources labelled. "?" stands for any."""
    learned, is_taught = old.get("learned", {}), bool(old.get("has_guesses"))
    others = [f"{task}/" for task in old.get("open_tasks", ())] + ["?/"] * is_taught
    others += [f"{lender}:?/" for lender in lenders if old.get("taught_by")]
    return {
        "base": last_imported if old.get("first_words") is None else 0,
        "learned": {key: digest for key, digest in learned.items() if digest},
        "maybe_seen": [key for key, digest in learned.items() if not digest],
        "others": others,
        "open_texts": old.get("open_texts", []),
        "lenders": ["?"] * bool(old.get("taught_by")),
        "is_taught": is_taught,
        "start_words": old.get("first_words") or 0,
        "is_refined": bool(old.get("open_tasks")),
        "until": old.get("until", 0),
    }


def _proposals(old: list[Any]) -> list[Any]:
    """Format 4 has a row for each source, with a context and no features. So they count only for a source's record."""
    return [[region, [source], {}] for *region, source, _ in old]


def _outcomes(old: list[Any]) -> list[Any]:
    """Without their contexts."""
    proposed, right = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for source, label, _, count, kept in old:
        proposed[source, label] += count
        right[source, label] += kept
    return [[*kind, count, right[kind]] for kind, count in proposed.items()]


def _rewrite(name: str, field: str, convert: Callable[[Any], Any]) -> None:
    rows, database = table(name, column("project"), column("id"), column(field, JSON)), op.get_bind()
    for project, id_ in database.execute(select(rows.c.project, rows.c.id).where(rows.c[field].is_not(None))).all():
        is_this = (rows.c.project == project) & (rows.c.id == id_)
        if old := database.execute(select(rows.c[field]).where(is_this)).scalar_one():
            op.execute(rows.update().where(is_this).values({field: convert(old)}))


def _options() -> None:
    """A key that was unknown is stored with the value null, which a setting of that name may refuse."""
    projects = table("projects", column("key"), column("options"))
    for key, text in op.get_bind().execute(select(projects)).all():
        given = {name: value for name, value in json.loads(text or "{}").items() if value is not None}
        op.execute(projects.update().where(projects.c.key == key).values(options=json.dumps(given) if given else ""))


def _screenings() -> None:
    """Format 4 has the keys of the texts whose labels look random. Now the last annotation of each is named."""
    projects, database = table("projects", column("key"), column("screening", JSON)), op.get_bind()
    annotations = table("annotations", *map(column, ("project", "task_id", "annotator", "updated_at"))).c
    for key, old in database.execute(select(projects)).all():
        tasks, new = {text.partition("/")[0] for text in old.get("left_out", ())}, {}
        if tasks:
            query = select(annotations.task_id, annotations.annotator, annotations.updated_at)
            query = query.where(annotations.project == key, annotations.updated_at <= old["until"])
            rows = database.execute(query.order_by(annotations.updated_at))
            new = {str(task): [annotator, at] for task, annotator, at in rows if str(task) in tasks}
        op.execute(projects.update().where(projects.c.key == key).values(screening=new))
