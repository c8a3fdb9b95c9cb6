"""Format 4: a project's sources of spans, their kept answers, and what became of their proposals."""

from alembic import op
from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, ForeignKey, Text, column, false, select, table

revision = "4"
down_revision = "3"


def upgrade() -> None:
    def project() -> Column[str]:
        return Column("project", Text, ForeignKey("projects.key", ondelete="CASCADE"), primary_key=True)

    sources = op.create_table(
        "sources",
        project(),
        Column("name", Text, primary_key=True),
        Column("spec", JSON, nullable=False),
        Column("content", JSON),
        Column("added_at", Double, nullable=False),
        Column("calls", BigInteger, nullable=False),
        Column("retired", Boolean, nullable=False),
        Column("message", Text),
    )
    op.create_table(
        "answers",
        project(),
        Column("task_id", BigInteger, primary_key=True),
        Column("source", Text, primary_key=True),
        Column("question", Text, primary_key=True),
        Column("spans", JSON, nullable=False),
    )
    op.add_column("projects", Column("instructions", Text, nullable=False, server_default=""))
    op.add_column("projects", Column("asked_revision", BigInteger, nullable=False, server_default="-1"))
    op.add_column("projects", Column("has_teachers", Boolean, nullable=False, server_default=false()))
    op.add_column("projects", Column("task_labels", Text, nullable=False, server_default="{}"))
    op.add_column("suggestions", Column("proposals", JSON))
    op.add_column("annotations", Column("proposals", JSON))
    op.add_column("annotations", Column("outcomes", JSON))
    op.execute(
        "INSERT INTO jobs (project, kind, queued_until, lease_until, failures) SELECT key, 'ask', 0, 0, 0 FROM projects"
    )

    # Relations and attributes were stored but not learned, so a project that has a model and any of them trains again.
    op.execute(
        "UPDATE jobs SET due_at = 1 WHERE kind = 'train' AND due_at IS NULL AND project IN ("
        "SELECT key FROM projects JOIN annotations ON project = key WHERE version > 0 AND ("
        "CAST(result AS TEXT) LIKE '%\"from_id\"%' OR LOWER(label_config) LIKE '%perregion%'))"
    )

    projects = table("projects", column("key"), column("phrases", JSON))
    for key, phrases in op.get_bind().execute(select(projects)).all():
        if phrases:
            spec = {"name": "phrases", "kind": "phrases", "size": len(phrases)}
            fields = {"name": "phrases", "spec": spec, "content": phrases, "added_at": 0, "calls": 0, "retired": False}
            op.execute(sources.insert().values(project=key, **fields))
    op.execute(projects.update().values(phrases={}))
