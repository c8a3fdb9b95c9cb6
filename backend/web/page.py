"""The status page and its forms. Its addresses are relative, so that it works behind a proxy at any path."""

from datetime import UTC, datetime
from urllib.parse import quote

from flask import Flask, redirect, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import BadRequest

from ...model.errors import PyramidError
from ..projects import schedule, versions, workers
from ..projects.events import lock_project
from ..projects.schema import LabelSchema
from ..projects.status import Statuses
from ..projects.tasks import NO_TASK
from ..queues import Wake
from ..settings import Settings
from ..store import Database, queries
from . import drawing
from .suggestions import Suggester

_TRIAL_CHARACTERS = 5_000


def add_page(
    app: Flask, settings: Settings, database: Database, statuses: Statuses, suggester: Suggester, wake: Wake
) -> None:
    app.jinja_env.filters |= {
        "percent": lambda share: "\N{EN DASH}" if share is None else f"{100 * share:.0f}%",
        "moment": lambda seconds: datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%d %H:%M"),
        "curve": drawing.learning_curve,
    }

    def render(**values: object) -> bytes:
        with database.read() as session:
            projects, trouble = queries.all_projects(session), workers.trouble(session)
            can_go_back = {each.key for each in projects if versions.earlier(session, each)}
        studio = (settings.label_studio_public_url or settings.label_studio_url or "").rstrip("/")
        values |= {"statuses": statuses.read(), "trouble": trouble, "can_go_back": can_go_back, "studio": studio}
        return render_template("page.html", **values).encode(errors="replace")

    @app.get("/")
    def page() -> ResponseReturnValue:
        return render()

    @app.post("/")
    def act() -> ResponseReturnValue:
        key, action = request.form.get("project", ""), request.form.get("action")
        try:
            if action == "try":
                return render(trial=try_text(key, request.form.get("text", "").replace("\r\n", "\n")))
            with database.write() as session:
                project = lock_project(session, queries.find_project(session, key).key)
                if action == "train":
                    schedule.train_now(session, project)
                elif action == "rollback":
                    versions.roll_back(session, project, None)
                elif action == "release":
                    versions.release(session, project)
                else:
                    raise BadRequest("action must be try, train, rollback or release")
        except PyramidError as error:
            return render(refusal=str(error)), 400
        wake()
        return redirect(f"./#p{quote(project.key)}", 303)

    def try_text(key: str, text: str) -> dict[str, object]:
        if len(text) > _TRIAL_CHARACTERS:
            raise PyramidError(f"a text to try may have at most {_TRIAL_CHARACTERS:,} characters")
        with database.read() as session:
            project = queries.find_project(session, key)
        schema = LabelSchema.of(project)
        recommender = suggester.recommenders.get(project, schema).recommender
        settings.cache.claim(project.key, NO_TASK, text)
        (spans,) = recommender.suggest([text])
        spans = [span for span in spans if span.label in schema.labels]
        pieces = drawing.underline(text, spans, list(schema.labels))
        return {"project": project.key, "text": text, "spans": spans, "pieces": pieces}
