"""`/metrics`, in Prometheus's format. Its labels are project keys and words of ours, never users' text."""

import time
from collections.abc import Iterator
from typing import get_args

from flask import Flask, Response, g, request
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from ..projects import workers
from ..projects.status import State, Statuses
from ..store import Database, queries

_SECONDS = (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100)


class _Store(Collector):
    """Read from the database at each call, so every web process reports the same."""

    def __init__(self, database: Database, statuses: Statuses) -> None:
        self._database, self._statuses = database, statuses

    def collect(self) -> Iterator[GaugeMetricFamily]:
        def gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
            return GaugeMetricFamily(f"pyramid_{name}", meaning, labels=["project", *labels])

        annotations = gauge("annotations", "Annotations that can be trained on")
        version = gauge("model_version", "The number of the version that serves")
        states = gauge("project_state", "1 for the state that the project is in", "state")
        f1 = gauge("held_out_f1", "F1 of the version that serves, on held-out texts")
        saved = gauge("edits_saved_ratio", "The share of edits that suggestions have saved")
        failures = gauge("job_failures", "Failures in a row", "job")
        for status in self._statuses.read():
            annotations.add_metric([status.project], status.annotations)
            version.add_metric([status.project], int(status.model_version.removeprefix("v")))
            for state in get_args(State):
                states.add_metric([status.project, state], state == status.state)
            for each in status.versions:
                if each.version == status.model_version and each.scores:
                    f1.add_metric([status.project], each.scores["f1"])
            if (share := status.work_saved["saved"]) is not None:
                saved.add_metric([status.project], share)
        with self._database.read() as session:
            for job in queries.job_rows(session):
                failures.add_metric([job.project, job.kind], job.failures)
            alive = GaugeMetricFamily("pyramid_workers", "Workers that are alive", len(workers.alive(session)))
        yield from (annotations, version, states, f1, saved, failures, alive)


def add_metrics(app: Flask, database: Database, statuses: Statuses) -> None:
    registry = CollectorRegistry()
    registry.register(_Store(database, statuses))
    labels, meaning = ["route", "status"], "Requests to this process"
    requests = Histogram("pyramid_request_seconds", meaning, labels, registry=registry, buckets=_SECONDS)

    @app.before_request
    def start() -> None:
        g.began = time.monotonic()

    @app.after_request
    def count(response: Response) -> Response:
        requests.labels(str(request.url_rule or "other"), response.status_code).observe(time.monotonic() - g.began)
        return response

    @app.get("/metrics")
    def metrics() -> Response:
        return Response(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)
