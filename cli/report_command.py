"""`report`: a statement on a project's data set, for whoever receives it."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

from ..formats.writers import saving
from ..model.errors import PyramidError
from . import options
from .console import say, tell
from .project_commands import Project, opened


def report(
    project: Project,
    out: Annotated[Path | None, Option(metavar="FILE.html", help="Write the report as one web page.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print the report as JSON.")] = False,
    names: Annotated[bool, Option("--names", help="Include the annotators' names or e-mail addresses.")] = False,
    quotes: Annotated[bool, Option("--quotes", help="Quote the words of disputes, findings and decisions.")] = False,
    data_dir: options.DataDir = None,
) -> None:
    """Report what was labelled and by whom, and how good the model's labels are.

    By default the report has no annotator's name and no word of a task. It does
    have the project's title, the labels with their hints, the names of the
    sources, and the decided phrases.
    """
    from ..backend.delivery.report import Disclosure, make_report
    from ..backend.delivery.report_page import as_html

    if out and out.suffix.lower() not in (".html", ".htm"):
        raise PyramidError(f"the report is a web page: name a file that ends in .html, not {out}")
    if out:
        saving.check_path(out, is_folder=False)
    with opened(project, data_dir) as (settings, database, key):
        made, warnings = make_report(settings, database, key, Disclosure(names, quotes))
    for warning in warnings:
        tell(f"warning: {warning}")
    if as_json:
        print(json.dumps(made))
    else:
        for sentence in made["summary"]:
            say(f"{sentence}.")
    if out:
        saving.save({out: [as_html(made)]})
        (tell if as_json else say)(f"Saved the report in {out}.")
    elif not as_json:
        say("--out report.html writes the whole report.")
