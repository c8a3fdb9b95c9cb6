"""Label Studio's calls to a backend, timed."""

import time
from collections import defaultdict
from collections.abc import Callable
from datetime import UTC, datetime
from itertools import count
from typing import Any

import httpx

from pyramid_ner.formats.labelstudio.write_tasks import config_of
from pyramid_ner.model.text.spans import Document, Span

_TASKS_IN_A_REQUEST = 500


def regions_of(document: Document) -> list[dict[str, Any]]:
    values = ({"start": span.start, "end": span.end, "labels": [span.label]} for span in document.spans)
    return [{"from_name": "label", "to_name": "text", "type": "labels", "value": value} for value in values]


class Studio:
    """Plays Label Studio's part for one project, timing each call. Like it, it opens a connection for each."""

    def __init__(self, url: str, key: str, labels: list[str]) -> None:
        self.http = httpx.Client(base_url=url, timeout=100, headers={"Connection": "close"}, trust_env=False)
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self.key, self.config = key, config_of(labels)
        self._ids = count(1)
        number, created = map(int, key.split("."))
        created_at = datetime.fromtimestamp(created, UTC).isoformat()
        self.project = {"id": number, "created_at": created_at, "label_config": self.config}

    def call(self, path: str, body: Any = None) -> Any:
        began = time.perf_counter()
        response = self.http.request("POST" if body else "GET", path, json=body)
        self.seconds[path].append(time.perf_counter() - began)
        return response.raise_for_status().json()

    def setup(self) -> None:
        self.call("/health")
        self.call("/setup", {"project": self.key, "schema": self.config})

    def annotate(self, number: int, document: Document, skipped: bool = False, annotator: int = 1) -> None:
        annotation = {"id": next(self._ids), "task": number, "result": regions_of(document), "was_cancelled": skipped}
        annotation |= {"completed_by": annotator, "updated_by": annotator}
        self.event("ANNOTATION_CREATED", annotation=annotation, task={"id": number, "data": {"text": document.text}})

    def event(self, action: str, **fields: Any) -> None:
        self.call("/webhook", {"action": action, "project": self.project, **fields})

    def status(self) -> dict[str, Any]:
        return next(status for status in self.call("/api/projects") if status["project"] == self.key)

    def wait(self, done: Callable[[dict[str, Any]], object], seconds: float = 900, every: float = 1) -> dict[str, Any]:
        """The status, once it is `done`."""
        deadline = time.monotonic() + seconds
        while not done(status := self.status()):
            if status["state"] == "failed" or time.monotonic() > deadline:
                raise RuntimeError(f"the project is {status['state']}, and says: {status['messages']}")
            time.sleep(every)
        return status

    def predict_task(self, number: int, *texts: str) -> list[list[Span]]:
        """Further texts are the tasks with the next numbers."""
        tasks = [{"id": id_, "data": {"text": text}} for id_, text in enumerate(texts, number)]
        return self._predict(tasks)

    def predict(self, documents: list[Document]) -> list[list[Span]]:
        found = []
        for start in range(0, len(documents), _TASKS_IN_A_REQUEST):
            tasks = [{"data": {"text": document.text}} for document in documents[start : start + _TASKS_IN_A_REQUEST]]
            found += self._predict(tasks)
        return found

    def _predict(self, tasks: list[Any]) -> list[list[Span]]:
        answer = self.call("/predict", {"project": self.key, "label_config": self.config, "tasks": tasks})
        return [[*map(_span, prediction["result"])] for prediction in answer["results"]]


def _span(region: dict[str, Any]) -> Span:
    value = region["value"]
    return Span(value["start"], value["end"], value["labels"][0], region["score"])
