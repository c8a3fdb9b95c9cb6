"""`review` and `test-set`: which labels and scores a lead can trust."""

import json
import tempfile
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..backend.settings import load_settings
from ..formats.entries import Report
from ..formats.hints import Hints
from ..model.cache import Cache
from ..model.errors import PyramidError
from . import options
from .console import progress_bars, say
from .file_commands import preset_for, read_documents, read_labelled
from .project_commands import Project, opened


def review(
    files: Annotated[list[Path] | None, Argument(metavar="[FILE...]", help="Labelled files, or folders.")] = None,
    project: Annotated[str | None, Option(help="A project's number or full name, in place of files.")] = None,
    dismiss: Annotated[list[str] | None, Option(help="The id of a finding that is no error. May be repeated.")] = None,
    as_json: options.Json = False,
    data_dir: options.DataDir = None,
    preset: options.Preset = None,
    device: options.Device = None,
    cache: options.Cache = None,
    format_: options.Format = None,
    text_field: options.TextField = None,
    columns: options.Columns = None,
) -> None:
    """List the likely errors in annotations (findings), the places where annotators differ, and each one's record.

    It also forecasts how much better the model would get with twice the
    annotations.
    """
    from .review_report import print_review

    if bool(files) == (project is not None):
        raise PyramidError("give either files or --project")
    if dismiss and files:
        raise PyramidError("only a project's findings can be dismissed: give --project")
    if files:
        found = _of_files(files, Hints(format_, text_field, columns), preset, device, cache)
    else:
        found = _of_a_project(str(project), data_dir, dismiss or [])
    if as_json:
        print(json.dumps(found))
    elif dismiss:
        say(f"Dismissed {', '.join(dismiss)}. Findings left: {found['open_findings']}.")
    else:
        print_review(found)


def _of_a_project(name: str, data_dir: Path | None, dismiss: list[str]) -> dict[str, Any]:
    from ..backend.projects import review as stored
    from ..backend.projects.events import changing
    from ..backend.store import ProjectRow

    with opened(name, data_dir) as (_, database, key):
        if dismiss:
            with changing(database, key) as (session, row):
                for id_ in dismiss:
                    stored.dismiss(session, row, id_)
        with database.read() as session:
            return stored.in_full(session, session.get_one(ProjectRow, key))


def _of_files(
    files: list[Path], hints: Hints, preset: str | None, device: str | None, cache: Path | None
) -> dict[str, Any]:
    from ..formats.annotated import for_review
    from ..model.review.disputes import shown_dispute
    from ..model.review.findings import in_context

    settings = load_settings(preset=preset, device=device)
    named = settings.project_preset(None)
    texts, efforts, names = for_review(read_labelled(files, Report(wants_each_annotation=True), hints))

    from ..model.review.run import review_all

    recipe = preset_for(named, (each.merged.text for each in texts), settings.device)
    with tempfile.TemporaryDirectory(prefix="pyramid-") as folder, progress_bars() as progress:
        found, forecast = review_all(texts, recipe, efforts, settings.device, Cache(cache or Path(folder)), progress)
    made = found.review

    def shown(place: dict[str, Any]) -> dict[str, Any]:
        text = texts[int(place["key"])]
        return in_context(place, text.merged.text) | names[place.get("annotation", text.annotations[-1].id)]

    def disputed(place: dict[str, Any]) -> dict[str, Any]:
        text = texts[int(place["key"])]
        return shown_dispute(place, text.merged.text) | {"task": names[text.annotations[-1].id]["task"]}

    summary = made.summary({}, forecast)
    return summary | {
        "annotators": [each | {"weight": 1} for each in summary["annotators"]],
        "findings": [*map(shown, made.findings)],
        "open_findings": len(made.findings),
        "disputes": [*map(disputed, found.disputes)],
        "open_disputes": len(found.disputes),
        "confusion": [pair | {"examples": [*map(shown, pair["examples"])]} for pair in made.confusion],
    }


def test_set(
    project: Project,
    files: Annotated[list[Path] | None, Argument(metavar="[FILE...]", help="Labelled files, or folders.")] = None,
    ground_truth: Annotated[
        bool, Option("--ground-truth", help="Take the tasks that a person has marked as ground truth so far.")
    ] = False,
    clear: Annotated[bool, Option("--clear", help="Remove the test set.")] = False,
    data_dir: options.DataDir = None,
    format_: options.Format = None,
    text_field: options.TextField = None,
    columns: options.Columns = None,
) -> None:
    """Give a project a test set: labelled texts on which every version of its model is scored, and none is trained.

    A test set from files is stored in the database until you remove it. An
    imported model may have learned some of the texts, and is scored on the
    others.
    """
    from ..backend.projects import curation
    from ..backend.projects.events import changing

    if bool(files) + ground_truth + clear != 1:
        raise PyramidError("give either files, --ground-truth or --clear")
    documents = read_documents(files, Hints(format_, text_field, columns), "test") if files else []
    with opened(project, data_dir) as (_, database, key), changing(database, key) as (session, row):
        count = len(documents)
        if ground_truth:
            count = curation.fix_from_ground_truth(session, row)
        else:
            curation.fix_from_documents(row, documents)
    size = f"{count} {'task' if ground_truth else 'text'}{'s' * (count != 1)}"
    say(
        f"Project {key} has no test set."
        if clear
        else f"Project {key} has a test set of {size}, from its next version on."
    )
