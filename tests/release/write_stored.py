"""Writes a folder like `format-1` with the installed release: `python -m tests.release.write_stored FOLDER`.

`format-1` was written by commit aa7fdf7, and is never made again. A new format gets a folder of its own. The texts are
invented and model-labelled, and the encoders are untrained.
"""

import json
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from demo.project import unmark
from tests import corpus, messages
from tests.encoders import make_encoder, make_flair_model
from tests.release.conftest import Installation

PRESET = """encoders = ["tiny-encoder"]
segment = 24
width = 16
span_width = 8
heads = 2
depth = 5
form_width = 2
dropout = 0.05
token_dropout = 0.05
form_dropout = 0.0
learning_rate = 0.02
weight_decay = 0.01
batch_size = 128
steps = 300
"""
TEXTS = ["The Bank of Rome opened today.", "We flew to Cape Town and to Oslo.", "Prices rose, said the Lima Council."]


def write_model(site):
    """With an encoder of each kind. Their names are relative to the current folder, so that it can be moved."""
    make_flair_model(site.folder / "tiny-flair.pt", forward=True)
    (site.folder / "vectors.txt").write_text("bank 1 -2.5\nrome 0.25 3\ncouncil -1 1\n")
    (site.folder / "presets/all.toml").write_text(PRESET + 'flair = ["tiny-flair.pt"]\nword_vectors = "vectors.txt"\n')
    corpus.write_jsonl(site.folder / "labelled.jsonl", corpus.documents())
    site.run("train", "labelled.jsonl", "--out", "model", "--preset", "presets/all.toml")


def write_project(site, http):
    def post(path, body):
        return http.post(path, json=body).raise_for_status().json()

    def train(version):
        post("/webhook", messages.event("START_TRAINING"))
        site.wait(lambda: [(s["model_version"], s["state"]) for s in http.get("/api/projects").json()] == [version])

    post("/setup", messages.setup() | {"extra_params": '{"retrain_every": 1000, "thresholds": {"Event": 0.7}}'})
    documents = corpus.many(130)
    for number, document in enumerate(documents[:120], 1):
        post("/webhook", messages.annotated(number, document, at=number))
    train(("v1", "idle"))
    body = messages.predict(each.text for each in documents[120:])
    post("/predict", body | {"tasks": [task | {"id": 121 + task["id"]} for task in body["tasks"]]})
    for number, document in enumerate(documents[120:129], 121):
        post("/webhook", messages.annotated(number, document, at=number, completed_by=2))
    for event in (
        messages.annotated(130, unmark(documents[129].text), at=130, completed_by=2),  # every suggestion deleted
        messages.annotated(201, unmark(documents[0].text), task=1, at=201, completed_by=2),  # outvoted
        messages.annotated(202, documents[0], task=1, at=202, completed_by=3),
        messages.annotated(203, documents[1], task=2, at=0, completed_by=3, ground_truth=True),
        messages.annotated(204, unmark("Nobody read this."), at=204, was_cancelled=True),
        messages.event("TASKS_DELETED", tasks=[{"id": 3}]),
    ):
        post("/webhook", event)
    train(("v2", "idle"))
    (site.folder / "phrases.tsv").write_text("Cape Town\tPlace\n")
    site.run("start-from", "--project", 1, "--phrases", "phrases.tsv")
    body = messages.predict(TEXTS)
    body["tasks"] = [task | {"id": 301 + task["id"]} for task in body["tasks"]]
    return {"request": body, "answer": post("/predict", body)}


def main(folder):
    site = Installation(folder)
    (folder / "presets").mkdir(parents=True)
    (folder / "presets/tiny.toml").write_text(PRESET)
    make_encoder(folder / "tiny-encoder")
    write_model(site)
    with site.serving() as http:
        expected = {"predict": write_project(site, http)}
    site.run("export", "--project", 1, "--version", "v1", "--out", "exported")
    (folder / "texts.txt").write_text("\n".join(TEXTS) + "\n")
    for name in ("model", "exported"):
        expected[name] = [*map(json.loads, site.run("predict", name, "texts.txt").splitlines())]
    expected["status"] = json.loads(site.run("status", "--json"))
    (folder / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")
    site.run("export", "--project", 1, "--out", "annotations.jsonl")
    shutil.rmtree(folder / "data/cache")
    with closing(sqlite3.connect(folder / "data/pyramid.sqlite3")) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
