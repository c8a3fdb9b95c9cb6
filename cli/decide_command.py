"""`decide`: settling findings, disputes and phrases."""

import json
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Annotated, Any

from typer import Argument, Option

from ..model.errors import PyramidError
from . import options
from .console import print_table, progress_bars, say
from .project_commands import Project, opened
from .review_report import quoted

Rows = list[dict[str, Any]]


def decide(
    project: Project,
    ids: Annotated[list[str] | None, Argument(metavar="[ID...]", help="The ids for --accept or --undo.")] = None,
    accept: Annotated[bool, Option("--accept", help="Accept the findings or readings that have these ids.")] = False,
    phrase: Annotated[str | None, Option(help="A phrase to decide everywhere, with --label or --unmarked.")] = None,
    label: Annotated[str | None, Option(help="The label that the phrase always has.")] = None,
    unmarked: Annotated[bool, Option("--unmarked", help="Decide that the phrase alone is never an entity.")] = False,
    preview: Annotated[
        bool, Option("--preview", help="Only show which annotations the decision on the phrase would change.")
    ] = False,
    list_: Annotated[bool, Option("--list", help="List the decisions.")] = False,
    undo: Annotated[
        str | None, Option(metavar="ID", help="Take back the decision with this id. You can give several ids.")
    ] = None,
    propose: Annotated[bool, Option("--propose", help="List the phrases that are most worth deciding.")] = False,
    as_json: options.Json = False,
    data_dir: options.DataDir = None,
) -> None:
    """Settle a possible error or a dispute, or give a phrase one label in the whole project.

    `review` lists the ids to accept. No annotation in Label Studio is edited, and
    each decision can be undone.
    """
    from ..backend.projects import decisions
    from ..backend.store import ProjectRow

    if accept + (phrase is not None) + list_ + (undo is not None) + propose != 1:
        raise PyramidError("give one of --accept, --phrase, --list, --undo and --propose")
    if accept and not ids:
        raise PyramidError("give the ids after --accept: `review` lists them")
    if ids and not accept and undo is None:
        raise PyramidError("only --accept and --undo take ids: put a phrase of several words in quotes")
    if phrase is None and (label is not None or unmarked or preview):
        raise PyramidError("--label, --unmarked and --preview are about a phrase: give --phrase too")
    if phrase is not None and (label is not None) == unmarked:
        raise PyramidError("give either --label or --unmarked with --phrase")
    found: Any
    show: Callable[[Any], None]
    with opened(project, data_dir) as (settings, database, key):
        if accept:
            found, show = decisions.accept(database, key, ids or []), _print_made
        elif phrase is not None and not preview:
            found, show = [decisions.decide_phrase(database, key, phrase, label)], _print_made
        elif undo is not None:
            found, show = decisions.undo(database, key, [undo, *(ids or ())]), _print_undone
        elif propose:
            from ..backend.projects.proposing import proposals

            with progress_bars() as progress:
                found, show = proposals(settings, database, key, progress), _print_proposals
        else:
            with database.read() as session:
                row = session.get_one(ProjectRow, key)
                if phrase is None:
                    found, show = decisions.listed(session, row), _print_list
                else:
                    found, show = decisions.preview(session, row, phrase, label), _print_preview
    if as_json:
        print(json.dumps(found))
    else:
        show(found)


def _print_made(made: Rows) -> None:
    for each in made:
        say(f"{each['about']}. `--undo {each['id']}` takes that back.")


def _print_undone(undone: Rows) -> None:
    for each in undone:
        say(f"Taken back: {each['about']}.")


def _print_list(made: Rows) -> None:
    rows = [[at["id"], f"{datetime.fromtimestamp(at['made_at'], UTC):%Y-%m-%d %H:%M}", at["about"]] for at in made]
    _print(["Id", "Made (UTC)", "Decision"], rows, "Nothing has been decided.")


def _print_preview(places: Rows) -> None:
    rows = [
        [at["task"], quoted(at), *(", ".join(at[when]) or "not marked" for when in ("now", "then"))] for at in places
    ]
    _print(["Task", "Text", "Now", "Then"], rows, "No annotated text would change.")
    say("Nothing has been decided. The decision would also hold in all suggestions.")


def _print_proposals(proposals: Rows) -> None:
    def counts(labels: dict[str, int]) -> str:
        return ", ".join(f"{count} {label}" for label, count in labels.items()) or "never"

    rows = [
        [at["phrase"], at["occurrences"], counts(at["suggested"]), counts(at["annotated"]), quoted(at["example"])]
        for at in proposals
    ]
    headers = ["Phrase", "In the sample", "Suggested as", "Annotated as", "For example"]
    _print(headers, rows, "No phrase of the open tasks is both frequent and uncertain.")


def _print(headers: list[str], rows: list[list[Any]], otherwise: str) -> None:
    if rows:
        print_table(headers, rows)
    else:
        say(otherwise)
