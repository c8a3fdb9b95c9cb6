"""`export --all` and `report` read a real Label Studio's tasks, annotations and predictions."""

import json

import pytest

from demo.project import CONFIG, unmark
from tests import messages
from tests.commands import invoke

pytestmark = pytest.mark.label_studio


def test_each_task_is_written_once_and_counted(site, login, studio, backend):
    project = studio.request("POST", "/api/projects/", json={"title": "Finishing", "label_config": CONFIG})
    work = messages.annotated(1, unmark("To {P Rome}"))["annotation"]["result"]
    tasks = [{"data": {"text": f"To Rome {number}", "ward": number}} for number in range(120)]
    tasks[0]["annotations"] = [{"result": work}]
    tasks[1]["annotations"] = [{"result": work, "was_cancelled": True}]
    tasks[2]["predictions"] = [{"result": [messages.region(8, 9, "Event")], "model_version": "another tool"}]
    studio.request("POST", f"/api/projects/{project['id']}/import", json=tasks)
    backend.post("/setup", messages.setup() | {"project": (key := studio.project(project["id"]).key)})
    flags = "--project", key, "--data-dir", backend.settings.data_dir
    backend.send({"action": "PROJECT_UPDATED", "project": project})
    (phrases := backend.settings.data_dir / "phrases.tsv").write_text("Rome\tPlace\n")
    invoke("start-from", *flags, "--phrases", phrases)
    variables = {"LABEL_STUDIO_URL": site.url, "LABEL_STUDIO_API_KEY": login.token}

    rows = [*map(json.loads, invoke("export", "--all", *flags, env=variables).stdout.splitlines())]
    assert [(row["ward"], row["labelled_by"]) for row in rows] == [(0, "people")] + [
        (n, "model") for n in range(1, 120)
    ]
    assert [[span["label"] for span in row["spans"]] for row in rows[:3]] == [["Place"], ["Place"], ["Place", "Event"]]
    counts = json.loads(invoke("report", "--json", *flags, env=variables).stdout)["tasks"]
    assert (counts["total"], counts["open"]) == (120, 118)
