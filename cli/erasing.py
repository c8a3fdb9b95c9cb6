"""Telling what `forget` has done."""

from ..backend.projects.forgetting import Cleared
from ..backend.settings import version_name
from ..backend.store import Database, queries
from ..model.errors import PyramidError
from .console import say


def report(database: Database, key: str, what: str, cleared: Cleared) -> None:
    if cleared.is_complete:
        say(f"Erased {what}.")
    for project, removed in cleared.removed.items():
        for sentence in removed.sentences(project):
            say(sentence)
    with database.read() as session:
        bases = [version_name(row.number) for row in queries.kept_versions(session, key) if row.decision == "imported"]
    if bases:
        rollback = f"pyramid-ner rollback --project {key}"
        say(f"The imported model {', '.join(bases)} is kept, as there is no record of what it has learned.")
        say(f"To train without it, run `{rollback} --to v0` and then `{rollback} --release`.")
    if not cleared.is_complete:
        raise PyramidError(
            f"the text of {what} is still in SQLite's log, as another program is reading the database: "
            "close that program, and then restart `serve`, which clears the log"
        )
