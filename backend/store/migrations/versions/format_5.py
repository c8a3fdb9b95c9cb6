"""Format 5: no empty answer of an LLM or GLiNER that may have been a failure, and labels for every glossary."""

from alembic import op
from sqlalchemy import JSON, Text, cast, column, select, table

revision = "5"
down_revision = "4"


def upgrade() -> None:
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
