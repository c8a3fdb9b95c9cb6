"""The list of projects, and each project's page with its forms.

All are at `/`, and their addresses are relative, so that they work behind a proxy at any path.
"""

import math
import time
from datetime import UTC, datetime
from urllib.parse import quote

from flask import Flask, redirect, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import BadRequest

from ...model import constants
from ...model.cache import NO_TASK
from ...model.errors import PyramidError
from ...model.review import advice
from ...model.text import Document
from ..labelstudio.text_object import TextObject
from ..projects import review, versions, workers
from ..projects.events import changing, start_training
from ..projects.schema import LabelSchema
from ..projects.status import Statuses, version_status
from ..projects.tasks import TaskTexts, annotate
from ..queues import Wake
from ..settings import Settings
from ..store import Database, queries
from . import drawing
from .suggestions import Suggester

_TRIAL_CHARACTERS = 5_000
_ROWS = 25  # of findings, and of versions


def add_page(
    app: Flask, settings: Settings, database: Database, statuses: Statuses, suggester: Suggester, wake: Wake
) -> None:
    app.jinja_env.globals["advice"] = advice
    app.jinja_env.filters |= {
        "percent": advice.percent,
        "f1": lambda score: advice.percent(score["f1"], score.get("f1_interval")) if score else advice.percent(None),
        "moment": lambda seconds: datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%d %H:%M"),
        "curve": drawing.learning_curve,
    }

    def render(name: str | None, **values: object) -> bytes:
        with database.read() as session:
            values["trouble"] = workers.trouble(session)
            if name:
                project = queries.find_project(session, name)
                count = review.summary(session, project)["open_findings"]
                pages = {"findings": _page("findings", count)}
                pages["versions"] = _page("versions", queries.next_version_number(session, project.key) - 1)
                rows = queries.versions_of(session, project.key, most=_ROWS, skip=_ROWS * (pages["versions"][0] - 1))
                values |= {
                    "review": review.in_full(session, project, _ROWS * (pages["findings"][0] - 1), _ROWS),
                    "versions": [*map(version_status, rows)],
                    "pages": pages,
                    "go_back_to": next(iter(versions.earlier(session, project)), None),
                    "tab": project.review_tab.get("id"),
                }
        studio = (settings.label_studio_public_url or settings.label_studio_url or "").rstrip("/")
        template, found = "project.html" if name else "projects.html", statuses.read(name or None)
        return render_template(template, statuses=found, studio=studio, **values).encode(errors="replace")

    def refused(name: str | None, error: PyramidError, status: int) -> ResponseReturnValue:
        try:
            return render(name, refusal=str(error)), status
        except PyramidError:  # there is no such project
            return render(None, refusal=str(error)), status

    @app.get("/")
    def page() -> ResponseReturnValue:
        try:
            return render(request.args.get("project"))
        except PyramidError as error:
            return refused(None, error, 404)

    @app.post("/")
    def act() -> ResponseReturnValue:
        form = request.form
        key, action = form.get("project", ""), "dismiss" if "finding" in form else form.get("action")
        try:
            if action == "try":
                text = form.get("text", "").replace("\r\n", "\n")
                return render(key, trial=suggester.recommenders.with_cpu_fallback(lambda: try_text(key, text)))
            with database.read() as session:
                project = queries.find_project(session, key)
            with changing(database, project.key) as (session, project):
                if action == "train":
                    start_training(project)
                elif action == "rollback":  # to a version that the page named, so that twice is the same as once
                    versions.roll_back(session, project, form.get("to", type=int))
                elif action == "release":
                    versions.release(project)
                elif action == "dismiss":
                    review.dismiss(session, project, form.get("finding", ""))
                else:
                    raise BadRequest("action must be try, train, rollback, release or dismiss")
        except PyramidError as error:
            return refused(key, error, 400)
        wake()
        place = f"&findings={request.args.get('findings', 1, int)}#findings" if action == "dismiss" else ""
        return redirect(f"./?project={quote(project.key)}{place}", 303)

    def try_text(key: str, text: str) -> dict[str, object]:
        if len(text) > _TRIAL_CHARACTERS:
            raise PyramidError(f"a text to try may have at most {_TRIAL_CHARACTERS:,} characters")
        with database.read() as session:
            project = queries.find_project(session, key)
        schema = LabelSchema.of(project)
        ready, patience = suggester.recommenders.get(project, schema), time.monotonic() + constants.SOURCE_WAIT_SECONDS
        settings.cache.claim(project.key, NO_TASK, text)
        task = TaskTexts(None, [TextObject(schema.config[0], text)], None)
        (suggested,) = annotate(ready, schema, [task], lambda source, questions: source.answers(questions, patience))
        bars = drawing.bars(
            [span for span in suggested.shown.spans if span.label in schema.labels], list(schema.labels)
        )
        drawn = {bar.span for bar in bars}
        found = Document(text).with_details(each for each in suggested.shown.details if drawn.issuperset(each.spans))
        return {"text": text, "bars": bars, "pieces": drawing.pieces(text, bars), "found": found}


def _page(table: str, rows: int) -> tuple[int, int]:
    """The page of a table that the address asks for, and how many there are."""
    last = max(1, math.ceil(rows / _ROWS))
    return min(max(request.args.get(table, 1, int), 1), last), last
