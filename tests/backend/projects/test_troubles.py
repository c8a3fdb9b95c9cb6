"""What happens when things break around a project, and what its operator is told."""

import shutil
import sqlite3
import threading
import time
from contextlib import closing
from types import SimpleNamespace

import pytest
from sqlalchemy.event import listen

from demo.project import unmark
from pyramid_ner.backend.projects import forgetting, imported_model
from pyramid_ner.backend.store.database import Database
from pyramid_ner.model import PyramidError, Tagger, constants, devices, training
from pyramid_ner.model.encoders import _loaded
from pyramid_ner.workers import context
from pyramid_ner.workers.loop import work
from tests import corpus, messages
from tests.commands import invoke
from tests.messages import event, key, suggested

ROME = unmark("We flew to {P Rome} last week.")
PLACE = {("Rome", "Place")}
TOKEN = {"LABEL_STUDIO_URL": "http://127.0.0.1:1", "LABEL_STUDIO_API_KEY": "token"}


def shown(backend):
    (prediction,) = backend.predict([ROME.text])
    return messages.version(prediction), suggested(prediction)


@pytest.mark.usefixtures("briefly")
def test_erased_project_stays_erased_until_it_is_connected_anew(trained):
    assert shown(trained) == ("v1", PLACE)
    forgetting.forget_project(trained.settings, trained.database, key())
    trained.annotate([ROME])
    for path, body in (("/setup", messages.setup()), ("/predict", messages.predict(["Rome"]))):
        answer = trained.http.post(path, json=body)
        assert answer.status_code == 400 and "erased from the backend: run `pyramid-ner connect`" in answer.status
    assert (trained.http.get("/api/projects").json, trained.due()) == ([], [])
    trained.post("/api/reconnect", {"project": key()})
    trained.set_options(hide_labels=["Removed"])  # Label Studio has kept the extra params
    trained.annotate([unmark("Nothing.")] * 40)
    assert shown(trained) == ("v0", set())
    trained.annotate([ROME], first=50)
    trained.train()
    assert trained.post("/setup", messages.setup())["model_version"].startswith(
        "v1-"
    )  # rows named v1 are the old one's


def test_sync_that_fails_backs_off_and_is_counted(make_backend, monkeypatch, clock):
    monkeypatch.setattr(context, "LabelStudio", lambda *_: 1 / 0)
    backend = make_backend(**TOKEN)
    backend.annotate([ROME])
    for seconds, failures in ((0, 1), (11, 2), (11, 2), (11, 3)):
        clock(seconds)
        backend.send(event("TASKS_DELETED", tasks=[{"id": 9}]))  # which asks for a sync
        backend.work()
        assert f'pyramid_job_failures{{job="sync",project="{key()}"}} {failures}.0' in backend.http.get("/metrics").text
    assert backend.status()["messages"][0] == "Could not fetch annotations: division by zero"


def test_annotations_do_not_cut_a_back_off_short_but_start_training_does(trained, monkeypatch, clock):
    monkeypatch.setattr(constants, "RETRY_SECONDS", (100, 600))
    monkeypatch.setattr(training, "train", lambda *_, **__: trained.annotate([ROME], first=98) or 1 / 0)
    trained.train()
    trained.annotate([ROME], first=99)
    clock(99)
    assert (trained.due(), trained.status()["state"]) == ([], "failed")
    trained.send(event("START_TRAINING"))
    assert (key(), "train") in trained.due()


def test_only_a_new_deletion_makes_a_sync_clear_the_databases_log(backend, monkeypatch):
    scrubs, real = [], Database.scrub
    monkeypatch.setattr(Database, "scrub", lambda *given, **how: scrubs.append(1) or real(*given, **how))
    backend.annotate([ROME] * 2)
    for task, expected in ((1, 1), (None, 1), (None, 1), (2, 2)):
        backend.send(
            event("TASKS_DELETED", tasks=[{"id": task}])
            if task
            else event("TASKS_CREATED", tasks=[{"id": 7, "total_annotations": 1}])
        )
        backend.work()
        assert len(scrubs) == expected


def test_full_disk_is_named_in_status_and_by_doctor(backend, monkeypatch):
    backend.annotate([ROME])
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=4096))
    message = f"The disk that holds {backend.settings.data_dir} is full"
    assert message in backend.http.post("/api/diagnosis").json["findings"][0]
    assert message in invoke("status", "--data-dir", backend.settings.data_dir).stdout


def test_database_that_runs_out_of_space_elsewhere_is_named(backend):
    backend.annotate([ROME])
    backend.database.engine.dispose()
    listen(backend.database.engine, "connect", lambda connection, _: connection.execute("PRAGMA max_page_count = 1"))
    assert backend.http.post("/webhook", json=messages.annotated(2, unmark("a " * 50_000))).status_code == 503
    assert "is full, so no annotation is stored" in backend.status()["messages"][0]


def test_read_only_database_is_named_and_work_goes_on_once_it_is_mended(backend, make_backend):
    def set_write_version(number):
        """SQLite opens a file read-only if this byte is above 2. Permissions would not stop root."""
        with (backend.settings.data_dir / "pyramid.sqlite3").open("r+b") as file:
            file.seek(18)
            file.write(bytes([number]))

    backend.annotate([ROME])
    backend.database.engine.dispose()
    set_write_version(3)
    stuck = make_backend()
    assert "is read-only, so no annotation is stored" in stuck.status()["messages"][0]
    assert "is read-only" in stuck.http.post("/api/diagnosis").json["findings"][0]
    assert "is read-only" in invoke("status", "--data-dir", backend.settings.data_dir).stdout
    assert (stuck.http.post("/webhook", json=messages.annotated(2, ROME)).status_code, shown(stuck)) == (
        503,
        ("v0", PLACE),
    )
    set_write_version(2)
    stuck.http.post("/webhook", json=messages.annotated(2, ROME))  # the first may find a connection from before
    stuck.annotate([ROME], first=2)
    assert stuck.status()["annotations"] == 2 and not any("read-only" in each for each in stuck.status()["messages"])


def test_status_does_not_wait_for_a_writer(backend):
    backend.annotate([ROME])
    with closing(sqlite3.connect(backend.settings.data_dir / "pyramid.sqlite3", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert not any("read-only" in each for each in backend.status()["messages"])


def test_imported_model_outlives_its_folder_and_a_move_of_the_data_folder(backend, make_backend, tagger, tmp_path):
    tagger.export(tmp_path / "given", "")
    backend.set_options()
    imported_model.import_model(backend.settings, backend.database, key(), tmp_path / "given")
    shutil.rmtree(tmp_path / "given")
    backend.database.engine.dispose()
    (tmp_path / "data").rename(tmp_path / "moved")
    assert shown(make_backend(data_dir=tmp_path / "moved")) == ("v1", PLACE)


def test_version_whose_encoder_is_gone_gives_way_to_the_memory_and_comes_back(
    make_backend, preset_file, tmp_path, clock
):
    folder = shutil.copytree(preset_file.parent, tmp_path / "own")
    backend = make_backend(preset=str(folder / preset_file.name))
    backend.annotate([ROME])
    backend.train()
    (folder / "encoder").rename(folder / "away")
    del _loaded[next(each for each in _loaded if each[1] == str(folder / "encoder"))]
    assert shown(backend) == ("v0", PLACE)
    assert "v1 cannot be loaded" in (message := backend.status()["messages"][0]) and "does not exist" in message
    assert backend.post("/setup", messages.setup())["model_version"] == backend.predict(["a"])[0]["model_version"]
    (folder / "away").rename(folder / "encoder")
    clock(61)
    assert shown(backend) == ("v1", PLACE) and "cannot be loaded" not in str(backend.status()["messages"])


@pytest.fixture
def broken_gpu(monkeypatch):
    """A stand-in: the work runs on the CPU, and the check of the device is made to fail."""

    def fail(*_, **__):
        raise RuntimeError("CUDA error: an illegal memory access was encountered")

    def arrange(backend):
        backend.settings.device = "cpu:0"
        monkeypatch.setattr(devices, "fault_of", lambda name: "CUDA error" if failed and name != "cpu" else None)
        return lambda *given, **more: failed.append(1) or fail()

    failed = []
    return arrange


def test_web_process_goes_on_with_the_cpu_after_its_gpu_has_failed(trained, broken_gpu, monkeypatch):
    fail, real = broken_gpu(trained), Tagger.logits
    monkeypatch.setattr(Tagger, "logits", lambda *given: real(*given) if trained.settings.device == "cpu" else fail())
    assert (shown(trained), trained.settings.device) == (("v1", PLACE), "cpu")


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/api/tag", {"json": {"project": 1, "texts": ["We flew to Rome last week."]}}),
        ("/", {"data": {"project": key(), "action": "try", "text": "We flew to Rome last week."}}),
    ],
)
def test_other_routes_go_on_with_the_cpu_too(trained, broken_gpu, monkeypatch, path, body):
    fail, real = broken_gpu(trained), Tagger.logits
    monkeypatch.setattr(Tagger, "logits", lambda *given: real(*given) if trained.settings.device == "cpu" else fail())
    assert (trained.http.post(path, **body).status_code, trained.settings.device) == (200, "cpu")


def test_worker_ends_after_its_gpu_has_failed_so_that_it_is_started_again(trained, broken_gpu, monkeypatch):
    monkeypatch.setattr(training, "train", broken_gpu(trained))
    trained.send(event("START_TRAINING"))
    with pytest.raises(PyramidError, match=r"only a new process can use it again: CUDA error"):
        work(trained.settings, trained.database, threading.Event())
    assert trained.status()["state"] == "failed"


def test_clock_is_checked_inside_one_long_text(trained, monkeypatch):
    batches, real, now = [], Tagger.logits, time.monotonic
    monkeypatch.setattr(Tagger, "logits", lambda *given: batches.append(1) or real(*given))
    monkeypatch.setattr(time, "monotonic", lambda: now() + 100 * len(batches))
    (prediction,) = trained.predict([" ".join(each.text for each in corpus.many(400))])
    assert (prediction["model_version"], len(batches)) == ("v1-unread", 1)
