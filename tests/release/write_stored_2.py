"""Writes a folder like `format-4` with the installed release: `python -m tests.release.write_stored_2 FOLDER`.

`format-4` has a database of format 4 and model folders of format 2, as the second release wrote them, and is never made
again. Its encoder and preset are those of `format-1`. The texts are invented and model-labelled.
"""

import json
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from pyramid_ner import formats
from tests import clinic, corpus, messages
from tests.release.conftest import STORED, Installation

CUT = [clinic.read(f"We saw {{D {drug}}}reise.") for drug in clinic.DRUGS]
TEXTS = {
    1: ["The Bank of Rome opened today.", "We flew to Cape Town on 3 May."],
    2: ["Lima gave rained and no closed.", "We saw Osloreise."],
}
CONFIGS = {1: messages.CONFIG, 2: clinic.CONFIG}


def lines(printed):
    return [*map(json.loads, printed.splitlines())]


def write_model(site):
    """With relations, an attribute, cuts inside words and a calibration from a dev file."""
    formats.write([*clinic.documents(), *CUT], site.folder / "clinic.jsonl", "jsonl")
    formats.write(clinic.documents(20, seed=1), site.folder / "dev.jsonl", "jsonl")
    site.run("train", "clinic.jsonl", "--dev", "dev.jsonl", "--out", "model", "--preset", "presets/tiny.toml")
    (site.folder / "new.txt").write_text("\n".join(TEXTS[2]))
    return lines(site.run("predict", "model", "new.txt"))


def write_projects(site, http):
    """1 has a careless annotator, sources and a test set. 2 has relations. 3 is erased."""

    def post(path, body):
        return http.post(path, json=body).raise_for_status().json()

    def predict(project, texts, first):
        body = messages.predict(texts, project, CONFIGS[project])
        body["tasks"] = [task | {"id": first + task["id"]} for task in body["tasks"]]
        return {"request": body, "answer": post("/predict", body)}

    def train(project):
        post("/webhook", messages.event("START_TRAINING", project, CONFIGS[project]))
        site.wait(lambda: all(each["state"] == "idle" for each in http.get("/api/projects").json()))

    for project in (1, 2, 3):
        options = {"extra_params": '{"retrain_every": 1000, "blind_share": 0.5, "nesting": "as-seen"}'}
        post("/setup", messages.setup(project, CONFIGS.get(project, messages.CONFIG)) | options)
    post("/webhook", messages.annotated(900, corpus.documents()[0], project=3))
    site.run("forget", "--project", 3, "--all")

    (site.folder / "patterns.csv").write_text("pattern,label\n\\d+ May,Event\n")
    sources = "--phrases", "phrases.tsv", "--patterns", "patterns.csv", "--examples", "labelled.jsonl"
    site.run("start-from", "--project", 1, *sources)
    corpus.write_jsonl(site.folder / "test.jsonl", corpus.many(10, seed=9))
    site.run("test-set", "--project", 1, "test.jsonl")
    for number, (annotator, _, given) in enumerate(corpus.team(120), 1):
        if number > 100:
            predict(1, [given.text], number)
        post("/webhook", messages.annotated(number, given, at=number, completed_by=annotator))
        if number in (100, 120):
            train(1)
    for number, document in enumerate([*clinic.documents(), *CUT], 501):
        post("/webhook", clinic.annotated(number, document, project=2, at=number))
    train(2)
    dismissed = json.loads(site.run("review", "--project", 1, "--json"))["findings"][0]
    site.run("review", "--project", 1, "--dismiss", dismissed["id"])
    return {"dismissed": dismissed, "predict": [predict(project, TEXTS[project], 1001) for project in TEXTS]}


def main(folder, scratch):
    shutil.copytree(STORED, scratch, dirs_exist_ok=True, ignore=shutil.ignore_patterns("data", "model"))
    site = Installation(scratch)
    expected = {"model": write_model(site)}
    with site.serving() as http:
        expected |= write_projects(site, http)
    expected["status"] = json.loads(site.run("status", "--json"))
    expected["review"] = json.loads(site.run("review", "--project", 1, "--json"))
    expected["export"] = [lines(site.run("export", "--project", project)) for project in TEXTS]
    with closing(sqlite3.connect(scratch / "data/pyramid.sqlite3")) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    for name in ("data", "model"):
        shutil.copytree(scratch / name, folder / name, ignore=shutil.ignore_patterns("cache"))
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(temporary))
