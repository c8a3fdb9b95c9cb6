"""The routes. Only `/predict` ever waits for a model."""

import json
import threading
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from flask import Flask, Response, jsonify, request
from sqlalchemy import select
from werkzeug.exceptions import UnsupportedMediaType

from ..labelstudio.config import parse_config
from ..labelstudio.events import parse_event
from ..labelstudio.messages import AboutProject, MessageError, Predict, Setup, parse
from ..settings import Settings, version_name
from ..store import projects
from ..store.database import Database
from ..store.status import project_statuses
from ..store.tables import ProjectRow, VersionRow
from .refusals import explain_errors, refuse, require_credentials
from .server import THREADS
from .suggestions import Suggester

PREDICTIONS_IN_FLIGHT = THREADS * 2 // 3  # the other threads are kept for the calls that have one second


def create_app(settings: Settings, database: Database, wake: Callable[[], None] = lambda: None) -> Flask:
    app = Flask(__name__, static_folder=None)
    explain_errors(app)
    if settings.credentials:
        require_credentials(app, *settings.credentials)
    suggester = Suggester(settings)
    prediction_slots = threading.BoundedSemaphore(PREDICTIONS_IN_FLIGHT)

    def stored(key: str) -> ProjectRow | None:
        with database.read() as session:
            return session.get(ProjectRow, key)

    @app.get("/health")
    def health() -> Response:
        return jsonify(status="UP")

    @app.post("/setup")
    def setup() -> Response:
        message = parse(Setup, _body())
        parse_config(message.label_config)
        project = stored(message.project)
        if project is None or project.label_config != message.label_config:
            with database.write() as session:
                project = projects.lock(session, message.project)
                projects.set_config(session, project, message.label_config)
            wake()
        suggester.preload(project.key, project.version)
        return jsonify(model_version=version_name(project.version))

    @app.post("/predict")
    def predict() -> Response:
        message = parse(Predict, _body())
        project = stored(message.project)
        xml = message.label_config or (project and project.label_config)
        if not xml:
            raise MessageError(f"project {message.project} is unknown: call /setup, or send label_config")
        config = parse_config(xml)
        if not prediction_slots.acquire(blocking=False):
            return refuse(503, f"{PREDICTIONS_IN_FLIGHT} predictions are already under way")
        try:
            version = project.version if project else 0
            return jsonify(results=suggester.predict(message.project, version, config, message.tasks))
        finally:
            prediction_slots.release()

    @app.post("/webhook")
    def webhook() -> Response:
        event = parse_event(_body())
        if event is None:
            return jsonify(status="ignored")
        with database.write() as session:
            projects.record_event(session, event)
        wake()
        return jsonify(status="ok")

    @app.route("/versions", methods=["GET", "POST"])
    def versions() -> Response:
        """Newest first. Label Studio's own call names no project, and gets the names that any project has."""
        body = _body() if request.get_data() else {}
        key = request.args.get("project") or (body.get("project") if isinstance(body, dict) else None)
        query = select(VersionRow.number).distinct().order_by(VersionRow.number.desc())
        if key is not None:
            query = query.where(VersionRow.project == parse(AboutProject, {"project": key}).project)
        with database.read() as session:
            return jsonify(versions=[version_name(number) for number in (*session.scalars(query), 0)])

    @app.get("/api/projects")
    def list_projects() -> Response:
        with database.read() as session:
            return jsonify([asdict(status) for status in project_statuses(session)])

    return app


def _body() -> Any:
    if not request.is_json:
        raise UnsupportedMediaType("the body must be JSON, sent with Content-Type: application/json")
    try:
        return json.loads(request.get_data())
    except ValueError as error:
        raise MessageError(f"the body is not valid JSON: {error}") from None
    except RecursionError:
        raise MessageError("the body is nested too deeply") from None
