"""Format 2: each list of labels is stored once, tasks say when they changed, and erased projects are remembered."""

import hashlib
import json

from alembic import op
from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, ForeignKey, Text, cast, column, false, select, table

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.create_table(
        "erased_projects",
        Column("key", Text, primary_key=True),
        Column("revision", BigInteger, nullable=False),
        Column("may_return", Boolean, nullable=False),
    )
    offers = op.create_table(
        "offers",
        Column("project", Text, ForeignKey("projects.key", ondelete="CASCADE"), primary_key=True),
        Column("id", Text, primary_key=True),
        Column("labels", JSON, nullable=False),
    )
    for new in (
        Column("registered_at", Double, nullable=False, server_default="0"),
        Column("was_erased", Boolean, nullable=False, server_default=false()),
        Column("config_is_undated", Boolean, nullable=False, server_default=false()),
        Column("plain_revision", BigInteger, nullable=False, server_default="-1"),
        Column("phrases_revision", BigInteger, nullable=False, server_default="0"),
        Column("screening", JSON, nullable=False, server_default="{}"),
        Column("has_ranked", Boolean, nullable=False, server_default=false()),
        Column("scrubbed_at", Double, nullable=False, server_default="0"),
    ):
        op.add_column("projects", new)
    op.execute("UPDATE projects SET has_ranked = (CAST(queue AS TEXT) <> '[]')")
    op.add_column("tasks", Column("revision", BigInteger, nullable=False, server_default="0"))
    op.create_index("tasks_by_revision", "tasks", ["project", "revision"])
    flags = ["deleted", "skipped", "unchecked", "annotator", "ground_truth", "submitted"]
    op.create_index("annotations_by_time", "annotations", ["project", "updated_at", "id", "task_id", *flags])

    annotations = table("annotations", column("project"), column("offered", JSON))
    written = cast(annotations.c.offered, Text)
    for project, text in op.get_bind().execute(select(annotations.c.project, written).distinct()).all():
        if labels := json.loads(text or "null"):
            id_ = hashlib.sha256(text.encode()).hexdigest()[:32]
            op.execute(offers.insert().values(project=project, id=id_, labels=labels))
            op.execute(
                annotations.update().where(annotations.c.project == project, written == text).values(offered=id_)
            )
