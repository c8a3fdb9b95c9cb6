"""The routes of the pages. All are at `/`: a GET shows a screen, and a POST presses one of its buttons."""

from flask import Blueprint, Flask, Response, make_response, redirect, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import RequestEntityTooLarge

from ..backend.projects import review, workers
from ..backend.queues import Wake
from ..backend.settings import Settings
from ..backend.store import Database, queries
from ..backend.web import app as routes
from ..model.cache import digest
from ..model.errors import PyramidError
from . import drawing, uploads, wording
from .screens import annotators, decisions, downloads, model, overview, phrases, queue, settings, sources
from .visit import ROWS, Screen, Values, Visit

SCREENS = {
    each.SCREEN.name: each.SCREEN
    for each in (overview, queue, phrases, decisions, sources, annotators, model, downloads, settings)
}
_ACTIONS = {name: action for screen in SCREENS.values() for name, action in screen.actions.items()}
_FORM_BYTES = 4 * 2**20  # the settings of a project with the most labels take less


def create_app(settings: Settings, database: Database, wake: Wake = lambda: None) -> Flask:
    """The backend's routes, and the pages."""
    app = routes.create_app(services := routes.Services.of(settings, database, wake))
    pages = Blueprint("pages", __name__, template_folder="templates", static_folder="static", static_url_path="/static")
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters |= wording.FILTERS | {"curve": drawing.learning_curve, "colour": drawing.colour_class}
    app.jinja_env.globals |= wording.GLOBALS | {"screens": SCREENS, "ROWS": ROWS, "UPLOAD_BYTES": uploads.MOST_BYTES}

    def visit_to(name: str) -> Visit:
        with database.read() as session:
            return Visit(services, queries.find_project(session, name))

    def project_list(refusal: str | None = None) -> Response:
        with database.read() as session:
            visits = {project.key: Visit(services, project) for project in queries.all_projects(session)}
        projects = [(each, visits[each.project]) for each in services.statuses.read() if each.project in visits]
        return _render(database, "projects", {"projects": projects, "refusal": refusal})

    @pages.get("/")
    def show() -> ResponseReturnValue:
        if not (name := request.args.get("project")):
            return project_list()
        try:
            visit = visit_to(name)
        except PyramidError as error:
            return project_list(str(error)), 404
        if request.args.get("page") == "colours":
            return _colours(visit)
        return _show(visit, {})

    @pages.post("/")
    def press() -> ResponseReturnValue:
        request.max_content_length, request.max_form_memory_size = uploads.MOST_BYTES + 2**16, _FORM_BYTES
        try:
            visit = visit_to(request.args.get("project") or request.form.get("project", ""))
        except PyramidError as error:
            return project_list(str(error)), 404
        try:
            if not (action := _ACTIONS.get(request.form.get("action", ""))):
                raise PyramidError("the page has no such button: load it again")
            outcome = action(visit)
        except RequestEntityTooLarge:
            return _render(database, "unavailable", _common(visit) | {"refusal": uploads.TOO_LARGE}), 413
        except PyramidError as error:
            return _show(visit, {"refusal": str(error)}), 400
        wake()
        return redirect(outcome, 303) if isinstance(outcome, str) else _show(visit_to(visit.project.key), outcome)

    app.register_blueprint(pages)
    return app


def _screen() -> Screen:
    return SCREENS.get(request.args.get("page", ""), overview.SCREEN)


def _common(visit: Visit) -> Values:
    with visit.database.read() as session:
        waiting = review.counts(session, visit.project)
    labels = digest(ascii((visit.project.label_config, visit.project.task_labels, visit.project.options)))
    colours = visit.address("colours", of=labels[:12])
    return {"visit": visit, "screen": _screen(), "waiting": waiting, "colours": colours}


def _show(visit: Visit, more: Values) -> Response:
    try:
        shown = _screen().show(visit)
    except PyramidError as error:  # as when the labeling config cannot be served
        page = _render(visit.database, "unavailable", _common(visit) | {"refusal": str(error)} | more)
        return make_response(page, 400)
    return (
        shown if isinstance(shown, Response) else _render(visit.database, _screen().name, _common(visit) | shown | more)
    )


def _render(database: Database, template: str, values: Values) -> Response:
    with database.read() as session:
        trouble = workers.trouble(session)
    page = render_template(f"{template}.html", trouble=trouble, **values).encode(errors="replace")
    return Response(page, mimetype="text/html", headers={"Cache-Control": "no-store"})


def _colours(visit: Visit) -> Response:
    """A style sheet, as the pages allow no styles in their own text. Its address changes with the labels."""
    try:
        sheet = drawing.style_sheet(visit.schema.labels, visit.project.label_config)
    except PyramidError:
        sheet = ""
    return Response(sheet, mimetype="text/css", headers={"Cache-Control": "private, max-age=86400"})
