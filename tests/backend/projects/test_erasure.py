"""What is erased is not found again by any version, and is stored nowhere."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from benchmarks.stand_in_llm import stand_in
from demo.project import unmark
from pyramid_ner.backend.projects import versions
from pyramid_ner.backend.projects.events import changing
from pyramid_ner.backend.store import database
from pyramid_ner.model import constants
from pyramid_ner.model.cache import digest
from pyramid_ner.model.errors import PyramidError
from pyramid_ner.model.learning.documents import is_held_out
from pyramid_ner.workers import rounds
from tests import corpus, messages
from tests.commands import invoke
from tests.messages import annotated, event, key, suggested

SECRET = unmark("We flew to {P Zorkville} last week. It rained in {P Zorkville} and the {O Museum} closed.")
TASK = 77


def command(backend, *arguments, project=1):
    flags = "--project", project, "--data-dir", backend.settings.data_dir
    return invoke(*arguments, *flags, env={"COLUMNS": "200"}).stdout


def forget(backend):
    return command(backend, "forget", "--task", TASK)


def serving(backend, project=1):
    return backend.status(key(project))["model_version"]


def folders(backend, project=1):
    return sorted(each.name for each in backend.settings.models_dir(key(project)).iterdir())


def is_stored(backend, word):
    return any(word.encode() in path.read_bytes() for path in backend.settings.data_dir.rglob("*") if path.is_file())


@pytest.fixture
def tainted(trained):
    """v1 is clean, and v2 has learned the secret."""
    assert not is_held_out(SECRET.text)
    trained.send(annotated(TASK, SECRET, at=5))
    trained.train()
    assert serving(trained) == "v2"
    return trained


def test_tainted_version_is_deleted_at_once_and_the_newest_clean_one_serves(tainted):
    said = forget(tainted)
    assert "Erased task 77." in said and "Deleted v2 " in said and "serves v1 " in said
    assert (serving(tainted), folders(tainted), is_stored(tainted, "Zorkville")) == ("v1", ["v1"], False)
    for refused in (
        ("rollback", "--to", "v2"),
        ("export", "--version", "v2", "--out", tainted.settings.data_dir / "x"),
    ):
        with pytest.raises(PyramidError, match="v2"):
            command(tainted, *refused)


def test_forget_warns_of_a_task_that_it_never_stored(backend):
    backend.send(annotated(TASK, SECRET))
    flags = "--project", 1, "--data-dir", backend.settings.data_dir
    told = invoke("forget", "--task", TASK, "--task", 9999, *flags).stderr
    assert "task 9999 has no annotation" in told and "77" not in told


def test_rollback_to_a_tainted_version_ends(tainted):
    tainted.train()
    command(tainted, "rollback", "--to", "v2")
    assert "ends the rollback" in forget(tainted)
    assert (serving(tainted), tainted.status()["rolled_back"], folders(tainted)) == ("v1", False, ["v1"])


def test_task_deleted_in_label_studio_serves_until_an_unjudged_replacement(tainted):
    tainted.send(event("TASKS_DELETED", tasks=[{"id": TASK}]))
    assert serving(tainted) == "v2"
    tainted.train()
    newest = tainted.status()["versions"][0]
    assert (newest["decision"], serving(tainted)) == ("unjudged", newest["version"]) and "v2" not in folders(tainted)


@pytest.mark.usefixtures("briefly")
def test_imported_model_serves_again_and_is_named(backend, model_folder):
    backend.post("/setup", messages.setup())
    command(backend, "start-from", "--model", model_folder)
    backend.annotate([*corpus.documents()[:12]])
    backend.send(annotated(TASK, SECRET))
    backend.train()
    said = forget(backend)
    assert "serves v1 " in said and "imported model v1 is kept" in said and folders(backend) == ["v1"]
    backend.work()
    assert serving(backend) == "v3"


@pytest.mark.usefixtures("briefly")
def test_project_that_borrowed_the_text_loses_its_version_too(backend):
    backend.annotate([*corpus.documents()[:8]])
    backend.send(annotated(TASK, SECRET))
    backend.post("/setup", messages.setup(2))
    command(backend, "start-from", "--from-project", 1, project=2)
    backend.work()
    assert serving(backend, 2) == "v1"
    assert f"Deleted v1 of project {key(2)}" in forget(backend)
    assert (serving(backend, 2), folders(backend, 2)) == ("v0", [])
    backend.work()
    assert serving(backend, 2) == "v2"


def test_forgotten_task_is_neither_sent_to_the_llm_nor_leaves_its_labels(backend, monkeypatch):
    config = '<View><Labels name="label" toName="text" value="$labels"/><Text name="text" value="$text"/></View>'
    task = {"id": TASK, "data": {"text": SECRET.text, "labels": [{"value": "Patient-Zork"}]}}
    request = messages.predict([], config=config) | {"tasks": [task]}
    other = {"id": 1, "data": {"text": "We flew to Rome.", "labels": [{"value": "Place"}]}}
    webhook = annotated(TASK, SECRET, config=config, result=[messages.region(11, 20, "Patient-Zork")]) | {"task": task}
    backend.send(webhook, annotated(1, unmark("We flew to {P Rome}."), config=config) | {"task": other})
    assert is_stored(backend, "Patient-Zork")
    forget(backend)
    with stand_in(lambda passage: []) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        command(backend, "start-from", "--llm", "m")
        before = len(server.requests)
        (prediction,) = backend.post("/predict", request)["results"]
        backend.send(webhook)
        assert (suggested(prediction), len(server.requests)) == (set(), before)
    assert not is_stored(backend, "Patient-Zork") and not is_stored(backend, "Zorkville")


def test_forget_does_not_say_erased_while_a_reader_keeps_the_text_in_the_log(backend, monkeypatch):
    monkeypatch.setattr(database, "_SCRUB_TRIES", 1)
    backend.send(annotated(TASK, SECRET))
    with closing(sqlite3.connect(backend.settings.data_dir / database.DATABASE_FILE)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM tasks").fetchall()
        with pytest.raises(PyramidError, match="still in SQLite's log"):
            forget(backend)
    assert "Erased" in forget(backend) and not is_stored(backend, "Zorkville")


def test_borrower_that_is_training_leaves_no_encoding_of_the_text(make_backend, brief_preset_file, monkeypatch):
    backend = make_backend(preset=str(brief_preset_file))
    backend.annotate([*corpus.documents()[:2]])
    backend.send(annotated(TASK, SECRET))
    backend.post("/setup", messages.setup(2))
    command(backend, "start-from", "--from-project", 1, project=2)

    def forgetting_first(*arguments):
        monkeypatch.undo()
        forget(backend)
        return rounds.Trainer(*arguments)

    monkeypatch.setattr(rounds, "Trainer", forgetting_first)
    backend.work()
    assert serving(backend, 2) == "v1" and not [*backend.settings.cache.folder.rglob(f"*{digest(SECRET.text)}*")]


def test_forget_deletes_the_folders_that_are_no_version(trained):
    """An earlier release kept a refined model there, and a worker that dies leaves its candidate."""
    models = trained.settings.models_dir(key())
    for name in ("refined", "unpublished-0", "v2"):
        shutil.copytree(models / "v1", models / name)
    forget(trained)
    assert folders(trained) == ["v1"]


def test_request_that_does_not_reach_a_forgotten_task_stores_none_of_its_labels(backend, monkeypatch):
    config = '<View><Labels name="label" toName="text" value="$labels"/><Text name="text" value="$text"/></View>'
    task = {"id": TASK, "data": {"text": SECRET.text, "labels": [{"value": "Patient-Zork"}]}}
    backend.post("/setup", messages.setup(config=config))
    forget(backend)
    monkeypatch.setattr(constants, "ANSWER_SECONDS", -1)
    backend.post("/predict", messages.predict([], config=config) | {"tasks": [task]})
    assert not is_stored(backend, "Patient-Zork")


def test_base_outlasts_a_rollback_past_it(make_backend, brief_preset_file, model_folder, monkeypatch):
    backend = make_backend(preset=str(brief_preset_file))
    backend.post("/setup", messages.setup())
    command(backend, "start-from", "--model", model_folder)
    backend.send(annotated(TASK, SECRET))
    backend.train()
    command(backend, "rollback", "--to", "v0")
    monkeypatch.setattr(constants, "VERSIONS_KEPT", 1)
    with changing(backend.database, key()) as (session, project):
        versions.prune(session, project)
    command(backend, "rollback", "--to", "v2")
    assert "serves v1 " in forget(backend)
