"""Format 3: reviews with their findings, a test set, and tasks that were served without suggestions."""

from alembic import op
from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, ForeignKey, Text, false

revision = "3"
down_revision = "2"


def upgrade() -> None:
    def project() -> Column[str]:
        return Column("project", Text, ForeignKey("projects.key", ondelete="CASCADE"), primary_key=True)

    op.create_table(
        "reviews",
        project(),
        Column("made_at", Double, nullable=False),
        Column("revision", BigInteger, nullable=False),
        Column("summary", JSON, nullable=False),
    )
    op.create_table(
        "readings",
        project(),
        Column("key", Text, primary_key=True),
        Column("fingerprint", Text, nullable=False),
        Column("spans", JSON, nullable=False),
        Column("mended", JSON),
    )
    op.create_table(
        "findings",
        project(),
        Column("id", Text, primary_key=True),
        Column("task_id", BigInteger, nullable=False),
        Column("score", Double, nullable=False),
        Column("content", JSON, nullable=False),
        Column("dismissed", Boolean, nullable=False),
    )
    for new in (
        Column("best_version", BigInteger, nullable=False, server_default="0"),
        Column("curation", JSON, nullable=False, server_default="{}"),
        Column("test_set", JSON, nullable=False, server_default="{}"),
        Column("review_request", Text),
        Column("review_tab", JSON, nullable=False, server_default="{}"),
    ):
        op.add_column("projects", new)
    op.add_column("annotations", Column("seconds", Double))
    op.add_column("annotations", Column("blind", Boolean, nullable=False, server_default=false()))
    op.add_column("versions", Column("test_scores", JSON))
    op.add_column("suggestions", Column("withheld", Boolean, nullable=False, server_default=false()))
    op.execute(
        "INSERT INTO jobs (project, kind, queued_until, lease_until, failures) "
        "SELECT key, 'review', 0, 0, 0 FROM projects"
    )
