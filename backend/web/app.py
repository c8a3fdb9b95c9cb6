"""The routes. Only `/predict` ever waits for a model."""

import threading
from dataclasses import asdict

from flask import Flask, Response, jsonify, request

from .. import limits
from ..doctor.diagnosis import diagnose
from ..labelstudio.config import parse_config
from ..labelstudio.events import parse_event
from ..labelstudio.messages import AboutProject, MessageError, Predict, Setup, parse
from ..labelstudio.options import parse_options
from ..projects import events
from ..projects.events import lock_project
from ..projects.schema import LabelSchema
from ..projects.status import project_status
from ..projects.versions import NEVER_SERVED
from ..queues import Wake
from ..settings import Settings, version_name
from ..store import Database, ProjectRow, queries
from .body import read_json
from .guards import guard
from .metrics import add_metrics
from .page import add_page
from .refusals import explain_errors, refuse
from .server import THREADS
from .suggestions import Suggester

PREDICTIONS_IN_FLIGHT = THREADS * 2 // 3  # the other threads are kept for the calls that have one second


def create_app(settings: Settings, database: Database, wake: Wake = lambda: None) -> Flask:
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = limits.BODY_BYTES
    explain_errors(app)
    add_metrics(app, database)
    guard(app, settings)
    suggester = Suggester(settings, database)
    add_page(app, settings, database, suggester, wake)
    prediction_slots = threading.BoundedSemaphore(PREDICTIONS_IN_FLIGHT)

    def stored(key: str) -> ProjectRow | None:
        with database.read() as session:
            return session.get(ProjectRow, key)

    @app.get("/health")
    def health() -> Response:
        return jsonify(status="UP")

    @app.post("/setup")
    def setup() -> Response:
        message = parse(Setup, read_json())
        parse_config(message.label_config)
        project = stored(message.project)
        typed = (project.options if project else "") if message.extra_params is None else message.extra_params
        options = parse_options(typed).to_store()
        if not project or (project.label_config, project.options) != (message.label_config, options):
            settings.project_preset(parse_options(options).preset)
            with database.write() as session:
                project = lock_project(session, message.project)
                events.set_config(session, project, message.label_config)
                events.set_options(session, project, options)
            wake()
        suggester.prepare(project)
        return jsonify(model_version=version_name(project.version))

    @app.post("/predict")
    def predict() -> Response:
        message = parse(Predict, read_json())
        project = stored(message.project)
        xml = message.label_config or (project and project.label_config)
        if not xml:
            raise MessageError(f"project {message.project} is unknown: call /setup, or send label_config")
        schema = LabelSchema(parse_config(xml), parse_options(project.options if project else ""))
        if message.drawn and len(message.tasks) == 1:
            version = project.version if project else 0
            return jsonify(results=[suggester.repeat(message, schema).as_prediction(version_name(version))])
        if not prediction_slots.acquire(blocking=False):
            return refuse(503, f"{PREDICTIONS_IN_FLIGHT} predictions are already under way")
        try:
            return jsonify(results=suggester.predict(message, project, schema))
        finally:
            prediction_slots.release()

    @app.post("/webhook")
    def webhook() -> Response:
        event = parse_event(read_json())
        if event is None:
            return jsonify(status="ignored")
        with database.write() as session:
            events.record_event(session, event)
        wake()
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
        with database.read() as session:
            return jsonify([asdict(project_status(session, each)) for each in queries.all_projects(session)])

    @app.get("/api/diagnosis")
    def diagnosis() -> Response:
        return jsonify(findings=list(diagnose(settings, database)), label_studio=settings.label_studio is not None)

    return app
