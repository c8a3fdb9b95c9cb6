"""What the second release stored opens whole. `format-4/expected.json` has its answers."""

import json

import pytest

from tests.release.test_stored import cut_to, expected

CREATED = "2026-12-25T04:19:03.25Z"


def without_scores(value):
    if isinstance(value, dict):
        return {key: without_scores(each) for key, each in value.items() if key != "score"}
    return [*map(without_scores, value)] if isinstance(value, list) else value


def results(answer):
    """Regions, choices and arrows, with each id replaced by its place."""
    found = []
    for prediction in answer["results"]:
        ids = [each.get("id") for each in prediction["result"]]
        found.append(
            [
                each.get("value") or (ids.index(each["from_id"]), ids.index(each["to_id"]), each["labels"])
                for each in prediction["result"]
            ]
        )
    return found


def test_model_folder_gives_the_same_spans_relations_and_scores(second):
    before = expected(second, "model")
    (second.folder / "new.txt").write_text("\n".join(line["text"] for line in before))
    now = cut_to([*map(json.loads, second.run("predict", "model", "new.txt").splitlines())], before)
    assert without_scores(now) == without_scores(before)
    related, cut = now
    assert related["relations"] and related["spans"][-1]["attributes"] == {"polarity": ["negated"]}
    assert [cut["text"][span["start"] : span["end"]] for span in cut["spans"]] == ["Oslo"]
    scores = [[span["score"] for line in side for span in line["spans"]] for side in (now, before)]
    assert scores[0] == pytest.approx(scores[1], abs=0.01)


def test_annotations_versions_sources_and_the_review_are_whole(second):
    for project, before in enumerate(expected(second, "export"), 1):
        now = [*map(json.loads, second.run("export", "--project", project).splitlines())]
        assert cut_to(now, before) == before and before

    now, before = json.loads(second.run("status", "--json")), expected(second, "status")
    assert [each["project"] for each in now] == ["1.1798172343", "2.1798172343"]
    for key in ("model_version", "annotations", "versions", "work_saved", "sources", "test_texts"):
        assert [cut_to(a[key], b[key]) for a, b in zip(now, before, strict=True)] == [each[key] for each in before], key
        assert before[0][key], key

    now, before = json.loads(second.run("review", "--project", 1, "--json")), expected(second, "review")
    for key in ("findings", "annotators", "forecast", "confusion"):
        assert cut_to(now[key], before[key]) == before[key] and before[key], key


def test_projects_suggest_as_before_and_work_goes_on(second):
    with second.serving() as http:
        for call in expected(second, "predict"):
            (before, _), (now, _) = results(call["answer"]), results(http.post("/predict", json=call["request"]).json())
            assert (
                cut_to(now, before) == before and before
            )  # the other text has doubtful spans, whose scores may change

        def send(action, project, **fields):
            http.post("/webhook", json={"action": action, "project": {"id": project, "created_at": CREATED}, **fields})

        late = {"task": {"id": 901, "data": {"text": "Late."}}, "annotation": {"id": 901, "result": [], "lead_time": 1}}
        send("ANNOTATION_CREATED", 3, **late)  # that project was erased
        send("ANNOTATION_CREATED", 1, **late)
        send("START_TRAINING", 1)
        second.wait(lambda: http.get("/api/projects").json()[0]["state"] == "idle")
        team, _ = http.get("/api/projects").json()
        before, _ = expected(second, "status")
        assert team["annotations"] == before["annotations"] + 1 and len(team["versions"]) > len(before["versions"])
        findings = http.get("/api/projects/1/review").json()["findings"]
        assert findings and expected(second, "dismissed")["id"] not in [each["id"] for each in findings]
