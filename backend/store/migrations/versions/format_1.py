"""Format 1: projects, tasks, annotations, suggestions, versions, jobs and workers."""

from alembic import op
from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, ForeignKey, ForeignKeyConstraint, Text

revision = "1"
down_revision = None


def _project() -> Column[str]:
    return Column("project", Text, ForeignKey("projects.key", ondelete="CASCADE"), primary_key=True)


def upgrade() -> None:
    op.create_table(
        "projects",
        Column("key", Text, primary_key=True),
        Column("title", Text, nullable=False),
        Column("label_config", Text, nullable=False),
        Column("updated_at", Double, nullable=False),
        Column("version", BigInteger, nullable=False),
        Column("synced_at", Double),
        Column("options", Text, nullable=False),
        Column("sampling", Text),
        Column("phrases", JSON, nullable=False),
        Column("pinned", Boolean, nullable=False),
        Column("revision", BigInteger, nullable=False),
        Column("changes", BigInteger, nullable=False),
        Column("queue", JSON, nullable=False),
        Column("sample_from", BigInteger, nullable=False),
        Column("synced_labels", JSON),
        Column("full_sync_due_at", Double, nullable=False),
    )
    op.create_table(
        "tasks",
        _project(),
        Column("id", BigInteger, primary_key=True),
        Column("data", JSON),
        Column("files", JSON),
        Column("forgotten", Boolean, nullable=False),
        Column("updated_at", Double, nullable=False),
        Column("stored_at", Double, nullable=False),
        Column("deleted", Boolean, nullable=False),
    )
    op.create_table(
        "annotations",
        _project(),
        Column("id", BigInteger, primary_key=True),
        Column("task_id", BigInteger),
        Column("result", JSON),
        Column("annotator", BigInteger),
        Column("ground_truth", Boolean, nullable=False),
        Column("skipped", Boolean, nullable=False),
        Column("unchecked", Boolean, nullable=False),
        Column("submitted", Boolean, nullable=False),
        Column("offered", JSON),
        Column("suggested", JSON),
        Column("suggested_by", BigInteger),
        Column("edits", JSON),
        Column("updated_at", Double, nullable=False),
        Column("stored_at", Double, nullable=False),
        Column("deleted", Boolean, nullable=False),
        ForeignKeyConstraint(["project", "task_id"], ["tasks.project", "tasks.id"], ondelete="CASCADE"),
    )
    op.create_index("annotations_by_task", "annotations", ["project", "task_id"])
    op.create_table(
        "versions",
        _project(),
        Column("number", BigInteger, primary_key=True),
        Column("created_at", Double, nullable=False),
        Column("documents", BigInteger, nullable=False),
        Column("spans", BigInteger, nullable=False),
        Column("seconds", Double, nullable=False),
        Column("warnings", JSON, nullable=False),
        Column("waiting", BigInteger, nullable=False),
        Column("decision", Text, nullable=False),
        Column("reason", Text, nullable=False),
        Column("scores", JSON),
        Column("policy", JSON, nullable=False),
        Column("lineage", JSON, nullable=False),
        Column("slips", JSON, nullable=False),
        Column("withdrawn", Boolean, nullable=False),
        Column("pruned", Boolean, nullable=False),
    )
    op.create_table(
        "jobs",
        _project(),
        Column("kind", Text, primary_key=True),
        Column("due_at", Double),
        Column("deadline", Double),
        Column("queued_until", Double, nullable=False),
        Column("lease", Text),
        Column("lease_until", Double, nullable=False),
        Column("failures", BigInteger, nullable=False),
        Column("message", Text),
        Column("progress", JSON),
    )
    op.create_table(
        "suggestions",
        _project(),
        Column("id", BigInteger, primary_key=True),
        Column("version", BigInteger, nullable=False),
        Column("regions", JSON, nullable=False),
        Column("source", Text, nullable=False),
        Column("made_at", Double, nullable=False),
    )
    op.create_table(
        "workers",
        Column("name", Text, primary_key=True),
        Column("jobs", Text, nullable=False),
        Column("seen_at", Double, nullable=False),
    )
