"""What `convert` writes goes into a real Label Studio, and each of its exports comes back the same."""

import json

import httpx
import pytest

from pyramid_ner.formats import read
from pyramid_ner.model.text.spans import Document, Span
from tests import corpus
from tests.commands import run

pytestmark = pytest.mark.label_studio

DOCUMENTS = [
    Document('😀 "Bank; of\r\nKöln", Oslo', (Span(3, 17, "R&D"), Span(13, 17, "City"), Span(13, 17, "Place"))),
    Document("Nothing here"),
]


@pytest.fixture(scope="module")
def project(studio, tmp_path_factory):
    folder = tmp_path_factory.mktemp("convert")
    corpus.write_jsonl(folder / "a.jsonl", DOCUMENTS)
    (folder / "b.txt").write_text("Still to do")
    (folder / "c.jsonl").write_text('{"text": "Rome", "spans": [{"start": 0, "end": 4, "label": "City", "score": 1}]}')
    done = run("convert", folder, "--to", "label-studio")
    config = done.stderr[done.stderr.index("<View>") :]
    project = studio.request("POST", "/api/projects/", json={"title": "Convert", "label_config": config})["id"]
    counts = studio.request("POST", f"/api/projects/{project}/import", json=json.loads(done.stdout))
    assert (counts["task_count"], counts["annotation_count"], counts["prediction_count"]) == (4, 2, 1)
    return project


@pytest.mark.parametrize("kind", ["JSON", "JSON_MIN", "CSV", "TSV"])
def test_imported_tasks_come_back_from_each_export(site, login, project, tmp_path, kind):
    export = httpx.get(
        f"{site.url}/api/projects/{project}/export",
        params={"exportType": kind, "download_all_tasks": "true"},
        headers={"Authorization": f"Token {login.token}"},
        timeout=60,
    )
    (tmp_path / "export").write_bytes(export.raise_for_status().content)
    told = None if kind == "JSON" else "label-studio"  # the others cannot tell an import from a copy of a prediction
    with pytest.warns(UserWarning, match="not annotated"):
        assert sorted(read(tmp_path / "export", told), key=lambda each: each.text, reverse=True) == DOCUMENTS
