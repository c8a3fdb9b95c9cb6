"""All that the release's `docs/reference.md` lists: commands, flags, variables, routes, JSON keys and Python names."""

import json
import re
import runpy
import sys
from importlib.util import find_spec
from types import SimpleNamespace

import pytest

from pyramid_ner.model import PyramidError, Span, Tagger

KEY = "1.1798172343"
FLAGS = {
    "serve": "--host --port --data-dir --preset --workers --device --no-auth",
    "worker": "--data-dir --preset --device --jobs",
    "connect": "--url --token --project --backend-url --keep-order",
    "doctor": "--url --token --project --backend-url",
    "status": "--project --json --data-dir",
    "rollback": "--project --to --release --data-dir",
    "start-from": "--project --model --phrases --data-dir",
    "export": "--project --out --version --data-dir",
    "forget": "--project --task --all --data-dir",
    "train": "--out --dev --preset --seed --device --cache",
    "evaluate": "--json --device",
    "predict": "--device",
    "convert": "--to",
    "simulate": "--test --rounds --step --plot --json --preset --seed --device --cache",
}
SCORE = {"precision", "recall", "f1", "gold", "predicted", "correct"}
EDITS = {"saved", "edits", "spans", "accepted", "relabelled", "moved", "deleted", "added"}
OPTIONS = {
    "preset": "tiny",
    "threshold": 0.6,
    "thresholds": {"Place": 0.8},
    "hide_labels": ["Place"],
    "label_map": {"Town": "Place"},
    "leave_out_annotators": [7],
    "leave_out_random": False,
    "retrain_every": 5,
    "ranking": False,
}
CONFIG = (
    '<View><Labels name="label" toName="text"><Label value="Place"/></Labels><Text name="text" value="$text"/></View>'
)


def test_commands_take_their_flags(installation):
    for command, flags in FLAGS.items():
        shown = installation.run(command, "--help", COLUMNS="200")
        assert set(flags.split()) <= set(re.findall(r"--[a-z-]+", shown)), command


def test_model_commands_print_their_keys(installation):
    (installation.folder / "presets/quick.toml").write_text('base = "tiny.toml"\nsteps = 40')
    flags = "--preset", "presets/quick.toml", "--seed", 1, "--device", "cpu", "--cache", "cache"
    installation.run("train", "labelled.jsonl", "--out", "new", "--dev", "labelled.jsonl", *flags)
    scores = json.loads(installation.run("evaluate", "new", "labelled.jsonl", "--json"))
    assert scores.keys() >= {*SCORE, "nested_recall"}
    groups = {"labels": "Place Organisation", "lengths": "1 2 3 4 5-8 9+", "nesting": "nested flat"}
    assert all(scores[key][name].keys() >= SCORE for key, names in groups.items() for name in names.split())

    lines = [*map(json.loads, installation.run("predict", "exported", "texts.txt").splitlines())]
    assert [line["text"] for line in lines] == (installation.folder / "texts.txt").read_text().splitlines()
    assert lines[0]["spans"][0].keys() >= {"start", "end", "label", "score"}

    rounds = "--rounds", 2, "--step", 8, "--plot", "curves.png", "--json"
    curves = json.loads(installation.run("simulate", "labelled.jsonl", "--test", "labelled.jsonl", *rounds, *flags))
    keys = {"tasks", "words", "spans", "precision", "recall", "f1", "saved", "model_f1", "decision"}
    assert [point.keys() >= keys for order in ("ranked", "random") for point in curves[order]] == [True] * 4
    assert (installation.folder / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_convert_goes_there_and_back(installation):
    (installation.folder / "tasks.json").write_text(
        installation.run("convert", "labelled.jsonl", "--to", "label-studio")
    )
    back = installation.run("convert", "tasks.json", "--to", "jsonl")

    def documents(lines):
        rows = map(json.loads, lines.splitlines())
        return [(row["text"], {(each["start"], each["end"], each["label"]) for each in row["spans"]}) for row in rows]

    assert documents(back) == documents((installation.folder / "labelled.jsonl").read_text())


def test_project_commands_do_their_work(installation):
    def status():
        return json.loads(installation.run("status", "--project", KEY, "--data-dir", "data", "--json"))[0]

    installation.run("rollback", "--project", 1)
    assert [status()[key] for key in ("model_version", "rolled_back")] == ["v1", True]
    installation.run("rollback", "--project", 1, "--release")
    installation.run("export", "--project", 1, "--version", "current", "--out", "copy")
    installation.run("start-from", "--project", 1, "--model", "copy", "--phrases", "phrases.tsv")
    assert [status()[key] for key in ("model_version", "rolled_back")] == ["v3", False]
    installation.run("forget", "--project", 1, "--task", 1, "--task", 2)
    installation.run("export", "--project", 1, "--out", "left.jsonl")
    assert json.loads((installation.folder / "left.jsonl").read_text().splitlines()[0])["task"] == 4
    installation.run("forget", "--project", 1, "--all")
    assert json.loads(installation.run("status", "--json")) == []


def test_routes_answer_with_their_keys(installation):
    with installation.serving(
        PYRAMID_HOST="127.0.0.1",
        PYRAMID_WORKERS="0",
        PYRAMID_DEVICE="cpu",
        PYRAMID_ALLOWED_HOSTS="ner.example.org",
        PYRAMID_LABEL_STUDIO_PUBLIC_URL="https://studio.example.org",
        PYRAMID_DATABASE_URL="sqlite:///data/pyramid.sqlite3",
    ) as http:
        assert http.get("/health").json() == {"status": "UP"}
        (status,) = http.get("/api/projects").json()
        keys = "project title model_version rolled_back messages annotations waiting state progress"
        assert status.keys() >= set(keys.split()) and status["state"] in ("idle", "queued", "training", "failed")
        keys = "version created_at decision reason documents spans seconds scores pruned"
        assert status["versions"][0].keys() >= set(keys.split())
        saved = status["work_saved"]
        groups = saved, saved["versions"]["v1"], saved["labels"]["Place"], saved["annotators"]["2"]
        assert all(each.keys() >= EDITS for each in groups)
        assert status["agreement"]["Place"].keys() >= {"f1", "spans"}

        for answer in (http.get("/versions", params={"project": KEY}), http.post("/versions", json={"project": KEY})):
            assert answer.json() == http.get("/versions").json() == {"versions": ["v2", "v1", "v0"]}
        assert 'href="https://studio.example.org/' in http.get("/", headers={"Host": "ner.example.org"}).text
        assert http.get("/", headers={"Host": "other.example.org"}).status_code == 403
        metrics = http.get("/metrics").text
        names = (
            "annotations model_version held_out_f1 edits_saved_ratio project_state job_failures request_seconds_count"
        )
        assert all(f"\npyramid_{name}{{" in metrics for name in names.split()) and "\npyramid_workers " in metrics

        new = {"project": "2.1798172343", "schema": CONFIG}
        (installation.folder / "data/presets").symlink_to(installation.folder / "presets")
        assert http.post("/setup", json=new | {"extra_params": json.dumps(OPTIONS)}).json()["model_version"][:2] == "v0"
        refused = http.post("/setup", json=new | {"extra_params": '{"treshold": 0.5}'})
        assert (
            refused.status_code == 400 and "treshold" in refused.json()["error"] and "treshold" in refused.reason_phrase
        )
        tasks = [{"id": 1, "data": {"text": "Rome"}}, {"id": 2, "data": {}}]
        read, textless = http.post("/predict", json={"project": new["project"], "tasks": tasks}).json()["results"]
        assert read.keys() >= {"result", "score", "model_version"} and textless["warning"] and not textless["result"]
        assert http.post("/predict", json={"project": KEY, "tasks": [{}] * 50_001}).status_code == 400


def test_credentials_guard_all_but_health_and_a_worker_takes_the_jobs_named(installation):
    variables = {"BASIC_AUTH_USER": "team", "BASIC_AUTH_PASS": "secret"}
    with (
        installation.serving("--workers", 0, **variables) as http,
        installation.start("worker", variables={"PYRAMID_JOBS": "sync,train,rank,fill"}) as worker,
    ):
        try:
            assert [http.get(path).status_code for path in ("/health", "/", "/metrics")] == [200, 401, 401]
            installation.wait(lambda: "\npyramid_workers 0.0" not in http.get("/metrics", auth=("team", "secret")).text)
        finally:
            worker.terminate()


@pytest.mark.parametrize(
    "name", ["PORT", "WORKERS", "JOBS", "CACHE_GB", "NO_AUTH", "LABEL_STUDIO_PUBLIC_URL", "DATABASE_URL", "REDIS_URL"]
)
def test_variable_is_read_and_a_bad_value_is_named(installation, name):
    command = "worker" if name == "REDIS_URL" else "status"
    assert name in installation.run(command, status=1, **{f"PYRAMID_{name}": "nonsense"}).upper()


def test_label_studio_variables_stand_in_for_the_flags(installation):
    variables = {"LABEL_STUDIO_URL": "http://127.0.0.1:1", "LABEL_STUDIO_API_KEY": "token"}
    assert "Label Studio at http://127.0.0.1:1" in installation.run("connect", "--project", 1, status=1, **variables)


def test_sdk_file_stands_alone_and_calls_pyramid_url(monkeypatch):
    calls = []
    answer = SimpleNamespace(status_code=200, json=dict)
    monkeypatch.setitem(sys.modules, "label_studio_ml.model", SimpleNamespace(LabelStudioMLBase=object))
    monkeypatch.setattr("requests.request", lambda method, url, **_: calls.append((method, url)) or answer)
    monkeypatch.setenv("PYRAMID_URL", "http://127.0.0.1:1")
    runpy.run_path(find_spec("pyramid_ner.backend.sdk").origin)["PyramidNER"]().fit("START_TRAINING", {})
    assert calls == [("POST", "http://127.0.0.1:1/webhook")]


def test_python_names(installation):
    spans = Tagger.load(path=installation.folder / "exported", device=None).predict(texts=["The Bank of Rome opened."])[
        0
    ]
    assert spans == sorted(spans) and all(isinstance(span, Span) and 0 < span.score <= 1 for span in spans)
    assert Span(start=12, end=16, label="Place", score=0.1) == Span(12, 16, "Place") in spans
    with pytest.raises(PyramidError):
        Tagger.load(installation.folder / "presets")
