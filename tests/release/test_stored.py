"""A data folder and two model folders, written by the release, open whole. `expected.json` has its answers."""

import json

import pytest

from pyramid_ner.model import Span, Tagger


def expected(installation, key):
    return json.loads((installation.folder / "expected.json").read_text())[key]


def cut_to(value, shape):
    """`value` without the keys that `shape` lacks, as a later release may add keys."""
    if isinstance(value, dict) and isinstance(shape, dict):
        return {key: cut_to(value[key], shape[key]) for key in shape if key in value}
    if isinstance(value, list) and isinstance(shape, list) and len(value) == len(shape):
        return [*map(cut_to, value, shape)]
    return value


def regions(answer):
    return [[(each["from_name"], each["value"]) for each in prediction["result"]] for prediction in answer["results"]]


@pytest.mark.parametrize("name", ["model", "exported"])
def test_model_folder_finds_the_same_spans(installation, monkeypatch, name):
    monkeypatch.chdir(installation.folder)
    lines = expected(installation, name)
    found = Tagger.load(name, device="cpu").predict([line["text"] for line in lines])
    wanted = [[Span(**span) for span in line["spans"]] for line in lines]
    assert found == wanted and all(wanted)
    scores = [[span.score for spans in side for span in spans] for side in (found, wanted)]
    assert scores[0] == pytest.approx(scores[1], abs=0.01)


def test_annotations_versions_and_work_saved_are_whole(installation):
    exported = [*map(json.loads, installation.run("export", "--project", 1).splitlines())]
    stored = [*map(json.loads, (installation.folder / "annotations.jsonl").read_text().splitlines())]
    assert cut_to(exported, stored) == stored and len(stored) == 129

    (status,), (before,) = json.loads(installation.run("status", "--json")), expected(installation, "status")
    for key in ("project", "title", "model_version", "annotations", "versions", "work_saved", "agreement"):
        assert cut_to(status[key], before[key]) == before[key] and before[key], key


def test_project_suggests_as_before_and_work_goes_on(installation):
    call = expected(installation, "predict")
    with installation.serving() as http:
        answer = http.post("/predict", json=call["request"]).json()
        assert regions(answer) == regions(call["answer"])
        assert "Cape Town" in [value["text"] for _, value in regions(answer)[1]]  # from the phrase list

        project = {"id": 1, "created_at": "2026-12-25T04:19:03.25Z"}
        deleted = {"task": {"id": 3, "data": {"text": "Late."}}, "annotation": {"id": 3, "result": [], "lead_time": 1}}
        http.post("/webhook", json={"action": "ANNOTATION_CREATED", "project": project, **deleted}).raise_for_status()
        http.post("/webhook", json={"action": "START_TRAINING", "project": project}).raise_for_status()
        (status,) = installation.wait(
            lambda: [each for each in http.get("/api/projects").json() if each["versions"][2:]]
        )
        assert status["annotations"] == expected(installation, "status")[0]["annotations"]

        installation.run("rollback", "--project", 1, "--to", "v1")
        (first, *_) = http.post("/predict", json=call["request"]).json()["results"]
        assert first["model_version"].startswith("v1") and first["result"]
