"""The routes that programs call. Only `/predict` and `/api/tag` ever wait for a model."""

import threading
from typing import NamedTuple, Self

from flask import Flask, Response, jsonify, request

from ...model.errors import PyramidError
from .. import limits
from ..doctor.diagnosis import diagnose
from ..labelstudio.config import not_served, parse_config
from ..labelstudio.events import parse_event
from ..labelstudio.messages import AboutProject, MessageError, Predict, Setup, parse
from ..labelstudio.options import parse_options
from ..projects import events, review
from ..projects.events import ErasedError, refuse_if_erased
from ..projects.forgetting import allow_again
from ..projects.schema import LabelSchema, schema_of
from ..projects.status import Statuses
from ..projects.versions import NEVER_SERVED, suggestion_name
from ..queues import Wake
from ..settings import Settings, version_name
from ..store import Database, ProjectRow, queries
from .body import read_json
from .guards import guard
from .interactive import Interactive
from .metrics import add_metrics
from .refusals import explain_errors, refuse
from .server import PREDICTIONS_IN_FLIGHT
from .suggestions import Suggester
from .tagging import add_tagging, project_finder


def bare_app() -> Flask:
    """What any backend has: the limit on a body, refusals that name their cause, and `/health`."""
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = limits.BODY_BYTES
    explain_errors(app)

    @app.get("/health")
    def health() -> Response:
        return jsonify(status="UP")

    return app


class Services(NamedTuple):
    """What the routes and the pages of one process share."""

    settings: Settings
    database: Database
    wake: Wake
    statuses: Statuses
    suggester: Suggester

    @classmethod
    def of(cls, settings: Settings, database: Database, wake: Wake) -> Self:
        return cls(settings, database, wake, Statuses(settings, database), Suggester(settings, database))


def create_app(services: Services) -> Flask:
    app, (settings, database, wake, statuses, suggester) = bare_app(), services
    add_metrics(app, database, statuses)
    guard(app, settings)
    interactive = Interactive(suggester.reader)
    prediction_slots = threading.BoundedSemaphore(PREDICTIONS_IN_FLIGHT)
    finder = project_finder(database, suggester.recommenders)
    add_tagging(app, finder, suggester.recommenders.with_cpu_fallback)

    def stored(key: str) -> ProjectRow | None:
        with database.read() as session:
            if (project := session.get(ProjectRow, key)) is None:
                refuse_if_erased(session, key)
            return project

    @app.post("/setup")
    def setup() -> Response:
        message = parse(Setup, read_json())
        parse_config(message.label_config)
        project = stored(message.project)
        typed = (project.options if project else "") if message.extra_params is None else message.extra_params
        options = parse_options(typed).to_store()
        if not project or (project.label_config, project.options) != (message.label_config, options):
            settings.project_preset(parse_options(options).preset)
            with events.changing(database, message.project) as (_, project):
                events.record_setup(project, message.label_config, options)
            wake()
        suggester.prepare(project)
        return jsonify(model_version=suggestion_name(project, suggester.recommenders.stand_in(project)))

    @app.post("/predict")
    def predict() -> Response:
        message = parse(Predict, read_json())
        project = stored(message.project)
        xml = message.label_config or (project and project.label_config)
        if not xml:
            raise MessageError(f"project {message.project} is unknown: call /setup, or send label_config")
        schema = LabelSchema.of(project, xml) if project else schema_of(xml, "")
        if message.drawn and len(message.tasks) == 1:
            version = project.version if project else 0
            added = interactive.repeat(
                message, schema, lambda: suggester.recommenders.get(project, schema).recommender.linking
            )
            return jsonify(results=[added.as_prediction(version_name(version))])
        if not prediction_slots.acquire(blocking=False):
            return refuse(503, f"{PREDICTIONS_IN_FLIGHT} predictions are already under way")
        try:
            predictions = suggester.predict(message, project, schema)
        finally:
            prediction_slots.release()
        if predictions and (notices := not_served(xml)):  # Send Test Request shows it, and nothing stores it
            predictions[0]["not_served"] = notices
        return jsonify(results=predictions)

    @app.post("/webhook")
    def webhook() -> Response:
        event = parse_event(read_json())
        if event is None:
            return jsonify(status="ignored")
        try:
            with events.changing(database, event.project.key) as (session, project):
                events.record_event(session, project, event)
        except ErasedError:  # not refused, as Label Studio may turn off a webhook that fails
            return jsonify(status="ignored")
        wake()
        if event.annotated and suggester.recommenders.holds(project):
            suggester.prepare(project)  # while Label Studio looks for the annotator's next task
        return jsonify(status="ok")

    @app.route("/versions", methods=["GET", "POST"])
    def versions() -> Response:
        """Newest first. Label Studio's own call names no project, and gets the names that any project has."""
        body = read_json() if request.content_length else {}
        key = request.args.get("project") or (body.get("project") if isinstance(body, dict) else None)
        key = None if key is None else parse(AboutProject, {"project": key}).project
        with database.read() as session:
            return jsonify(versions=[*map(version_name, (*queries.version_numbers(session, key, NEVER_SERVED), 0))])

    @app.get("/api/projects")
    def list_projects() -> Response:
        return jsonify([status.as_dict() for status in statuses.read()])

    @app.get("/api/projects/<name>/review")
    def project_review(name: str) -> Response:
        with database.read() as session:
            try:
                project = queries.find_project(session, name)
            except PyramidError as error:
                return refuse(404, str(error))
            return jsonify(review.in_full(session, project))

    @app.post("/api/reconnect")
    def reconnect() -> Response:
        """Called by `connect`."""
        allow_again(database, parse(AboutProject, read_json()).project)
        return jsonify(status="ok")

    @app.get("/api/access")
    def access() -> Response:
        """Called by `connect` and `doctor`, whose own variables say nothing of the backend's."""
        return jsonify(label_studio=settings.label_studio is not None)

    @app.post("/api/diagnosis")
    def diagnosis() -> Response:
        """Called by `doctor`. It loads models and asks LLMs, so it is no GET, which any site's page can send."""
        return jsonify(findings=list(diagnose(settings, database)))

    return app
