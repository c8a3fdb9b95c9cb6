"""The routes. Only `/predict` ever waits for a model."""

import threading
from collections.abc import Callable
from dataclasses import asdict

from flask import Flask, Response, jsonify, request
from sqlalchemy import select

from .. import limits
from ..doctor.diagnosis import diagnose
from ..labelstudio.config import parse_config
from ..labelstudio.events import parse_event
from ..labelstudio.messages import AboutProject, MessageError, Predict, Setup, parse
from ..labelstudio.options import parse_options
from ..projects import events as projects
from ..projects.schema import Guidelines
from ..projects.status import project_statuses
from ..projects.versions import NEVER_SERVED
from ..settings import Settings, version_name
from ..store.database import Database
from ..store.tables import ProjectRow, VersionRow
from .body import read_json
from .guards import guard
from .metrics import add_metrics
from .page import add_page
from .refusals import explain_errors, refuse
from .server import THREADS
from .suggestions import Suggester

PREDICTIONS_IN_FLIGHT = THREADS * 2 // 3  # the other threads are kept for the calls that have one second


def create_app(settings: Settings, database: Database, wake: Callable[[], None] = lambda: None) -> Flask:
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
                project = projects.lock(session, message.project)
                projects.set_config(session, project, message.label_config)
                projects.set_options(session, project, options)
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
        guidelines = Guidelines(parse_config(xml), parse_options(project.options if project else ""))
        if message.drawn and len(message.tasks) == 1:
            version = project.version if project else 0
            return jsonify(
                results=[suggester.repeat(message.project, guidelines, message.tasks[0], message.drawn, version)]
            )
        if not prediction_slots.acquire(blocking=False):
            return refuse(503, f"{PREDICTIONS_IN_FLIGHT} predictions are already under way")
        try:
            return jsonify(results=suggester.predict(message.project, project, guidelines, message.tasks))
        finally:
            prediction_slots.release()

    @app.post("/webhook")
    def webhook() -> Response:
        event = parse_event(read_json())
        if event is None:
            return jsonify(status="ignored")
        with database.write() as session:
            projects.record_event(session, event)
        wake()
        return jsonify(status="ok")

    @app.route("/versions", methods=["GET", "POST"])
    def versions() -> Response:
        """Newest first. Label Studio's own call names no project, and gets the names that any project has."""
        body = read_json() if request.content_length else {}
        key = request.args.get("project") or (body.get("project") if isinstance(body, dict) else None)
        query = (
            select(VersionRow.number)
            .where(VersionRow.decision.not_in(NEVER_SERVED))
            .distinct()
            .order_by(VersionRow.number.desc())
        )
        if key is not None:
            query = query.where(VersionRow.project == parse(AboutProject, {"project": key}).project)
        with database.read() as session:
            return jsonify(versions=[version_name(number) for number in (*session.scalars(query), 0)])

    @app.get("/api/projects")
    def list_projects() -> Response:
        with database.read() as session:
            return jsonify([asdict(status) for status in project_statuses(session)])

    @app.get("/api/diagnosis")
    def diagnosis() -> Response:
        return jsonify(findings=list(diagnose(settings, database)), label_studio=settings.label_studio is not None)

    return app
