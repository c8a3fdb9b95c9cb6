from types import SimpleNamespace

import pytest

from benchmarks.stand_in_studio import serving
from tests import messages


@pytest.fixture
def studio(monkeypatch):
    """A stand-in for Label Studio, to which the commands are led."""

    def add(data, *annotations, **fields):
        data = {"text": data} if isinstance(data, str) else data
        tasks.append({"id": len(tasks) + 1, "data": data, "annotations": list(annotations)} | fields)

    def annotate(document, **fields):
        """Returns the webhook for it."""
        event = messages.annotated(len(tasks) + 1, document, **fields)
        add(event["task"]["data"], event["annotation"])
        return event

    tasks, files = [], {}
    with serving(messages.key(), tasks, files) as variables:
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        yield SimpleNamespace(tasks=tasks, files=files, add=add, annotate=annotate)
