"""As much of Label Studio's API as reading a project's tasks takes. The real one needs minutes to import 100,000."""

import json
import threading
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from flask import Flask, abort, request
from werkzeug.serving import make_server

from .stand_in_llm import Quiet

Task = dict[str, Any]


@contextmanager
def serving(key: str, tasks: Sequence[Task], files: Mapping[str, str] | None = None) -> Iterator[dict[str, str]]:
    """Gives the variables that lead a command to it. `tasks` are in the order of their ids, and may change."""
    app, (number, created) = Flask(__name__), key.split(".")

    @app.get(f"/api/projects/{number}/")
    def project() -> dict[str, Any]:
        return {"id": int(number), "created_at": datetime.fromtimestamp(int(created), UTC).isoformat()}

    @app.get("/api/tasks/")
    def listed() -> dict[str, Any]:
        items = json.loads(request.args["query"])["filters"]["items"]
        filters = {each["filter"].rpartition(":")[2]: each["value"] for each in items}
        later = tasks[bisect_right(tasks, filters.get("id", 0), key=lambda task: task["id"]) :]
        found = (task for task in later if _has_counts(task, filters))
        if request.args["include"] == "id":
            return {"total": sum(1 for _ in found)}
        page = islice(found, int(request.args["page_size"]))
        return {"tasks": [{"annotations": [], "predictions": []} | task for task in page]}

    @app.get("/data/upload/1/<name>")
    def uploaded(name: str) -> str:
        return files[name] if files and name in files else abort(404)

    server = make_server("127.0.0.1", 0, app, request_handler=Quiet)
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    try:
        yield {"LABEL_STUDIO_URL": f"http://127.0.0.1:{server.port}", "LABEL_STUDIO_API_KEY": "any"}
    finally:
        server.shutdown()
        server.server_close()


def _has_counts(task: Task, filters: Mapping[str, Any]) -> bool:
    skipped = [bool(each.get("was_cancelled")) for each in task.get("annotations", ())]
    counts = {"total_annotations": skipped.count(False), "cancelled_annotations": skipped.count(True)}
    return all(filters.get(name, count) == count for name, count in counts.items())
