import json
import math
import os
import shutil
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass, replace

import pytest
import torch
from flask.testing import FlaskClient
from werkzeug.serving import make_server

from demo.project import CONFIG
from pyramid_ner.backend.projects import jobs, reconcile, sources, workers
from pyramid_ner.backend.projects.events import lock_project
from pyramid_ner.backend.projects.job_kinds import JobKind
from pyramid_ner.backend.projects.schema import LabelSchema
from pyramid_ner.backend.settings import Settings
from pyramid_ner.backend.store import labelled, queries
from pyramid_ner.backend.store.database import Database, open_database
from pyramid_ner.backend.store.tables import JobRow, ProjectRow
from pyramid_ner.model.learning.weights import Evidence
from pyramid_ner.model.presets import load_preset
from pyramid_ner.model.suggest.catalogue import Spec
from pyramid_ner.model.text.spans import Document
from pyramid_ner.model.training import train
from pyramid_ner.model.training.run import Run
from pyramid_ner.pages.app import create_app
from pyramid_ner.workers.runner import Runner
from tests import corpus, messages
from tests.commands import WITHOUT_REVIEWS
from tests.encoders import make_encoder
from tests.needs import CHILDREN, ROOT

torch.set_num_threads(1)
os.environ["OMP_NUM_THREADS"] = "1"  # for the commands and servers that tests start, which share the cores
for name in list(os.environ):
    if name.startswith(("PYRAMID_", "LABEL_STUDIO_", "BASIC_AUTH_")):
        del os.environ[name]
os.environ |= WITHOUT_REVIEWS
# Label Studio waits one to three seconds for these, and a machine that is busy with tests can stall for longer.
os.environ |= dict.fromkeys(["ML_CONNECTION_TIMEOUT", "ML_TIMEOUT_HEALTH", "ML_TIMEOUT_SETUP", "WEBHOOK_TIMEOUT"], "30")
ALL_JOBS = ",".join(JobKind)
LONGEST_FIRST = "faults", "end_to_end", "release", "workers", "model", "backend", "cli"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The test processes take whole files, the long ones first, so that they end together."""
    items.sort(key=lambda item: [not item.path.is_relative_to(ROOT / "tests" / each) for each in LONGEST_FIRST])
    for item in items:  # one process takes all of `faults`, as each of those tests loads the machine
        group = "faults" if item.path.parent.name == "faults" else item.nodeid.partition("::")[0]
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture(scope="session", autouse=True)
def quick_children():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(CHILDREN), prepend=os.pathsep)
        yield


@pytest.fixture(scope="session")
def preset_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    make_encoder(folder / "encoder")
    path = folder / "tiny.toml"
    path.write_text(
        'encoders = ["encoder"]\nsegment = 24\nwidth = 32\nspan_width = 16\nheads = 2\ndepth = 5\n'
        "dropout = 0.05\ntoken_dropout = 0.05\nform_dropout = 0.0\n"
        "learning_rate = 0.02\nweight_decay = 0.01\nbatch_size = 128\nsteps = 160\nthreshold = 0.5\n"
    )
    return path


@pytest.fixture(scope="session")
def brief_preset_file(preset_file, tmp_path_factory):
    """For a test to which it does not matter what the model learns."""
    (path := tmp_path_factory.mktemp("brief") / "brief.toml").write_text(f'base = "{preset_file}"\nsteps = 5\n')
    return path


@pytest.fixture
def briefly(monkeypatch):
    """Trainings in this process end after two steps: for a test to which it does not matter what they learn."""
    start = Run.__init__
    monkeypatch.setattr(Run, "__init__", lambda run, tagger, plan: start(run, tagger, replace(plan, steps=2)))


@pytest.fixture(scope="session")
def preset(preset_file):
    return load_preset(str(preset_file))


@pytest.fixture(scope="session")
def tagger(preset):
    return train(corpus.documents(), preset, device="cpu").tagger


@pytest.fixture(scope="session")
def model_folder(tagger, tmp_path_factory):
    tagger.save(folder := tmp_path_factory.mktemp("saved") / "model")
    return folder


@dataclass
class Backend:
    """The web application and a worker, in the test's own process."""

    settings: Settings
    database: Database
    http: FlaskClient
    runner: Runner

    @contextmanager
    def listening(self):
        """The web application on a real port. Gives its address."""
        server = make_server("127.0.0.1", 0, self.http.application, threaded=True)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.port}"
        finally:
            server.shutdown()

    def post(self, path, body):
        response = self.http.post(path, json=body)
        assert response.status_code == 200, response.json
        return response.json

    def send(self, *events):
        for event in events:
            self.post("/webhook", event)

    def annotate(self, documents, first=1, **options):
        self.send(*(messages.annotated(number, each, **options) for number, each in enumerate(documents, first)))

    def predict(self, texts, **options):
        return self.post("/predict", messages.predict(texts, **options))["results"]

    def status(self, key=None):
        return next(each for each in self.http.get("/api/projects").json if each["project"] == (key or messages.key()))

    def stored(self, key=None):
        with self.database.read() as session:
            return sorted(labelled.labelled_tasks(session, key or messages.key()), key=lambda task: task.id)

    def documents(self, key=None):
        with self.database.read() as session:
            schema = LabelSchema.of(session.get(ProjectRow, key or messages.key()))
        merged = (text.merged(Evidence()) for text in schema.read(self.stored(key)))
        return [Document(each.text, each.spans, each.unknown) for each in merged]

    def set_options(self, config=CONFIG, **options):
        self.post("/setup", messages.setup(config=config) | {"extra_params": json.dumps(options)})

    def list_phrases(self, phrases):
        with self.database.write() as session:
            sources.add(session, lock_project(session, messages.key()), Spec(name="phrases", kind="phrases"), phrases)

    def due(self):
        reconcile.sweep(self.database)
        with self.database.read() as session:
            return jobs.due(session, self.runner.kinds)

    def make_due(self, kind, key=None):
        with self.database.write() as session:
            jobs.make_due(session.get_one(JobRow, (key or messages.key(), kind)))

    def report(self, jobs=None):
        with self.database.write() as session:
            workers.report(session, "in the test", jobs or self.settings.jobs)

    def work(self):
        while due := self.due():
            self.report()
            self.runner.run(*due[0])

    def train(self, **options):
        self.send(messages.event("START_TRAINING", **options))
        self.work()


def open_backend(**given):
    settings = Settings(**{"device": "cpu", "jobs": "sync,train,rank,fill,ask"} | given)
    database = open_database(settings)
    runner = Runner(settings, database, threading.Event())
    return Backend(settings, database, create_app(settings, database).test_client(), runner)


@pytest.fixture
def make_backend(tmp_path, preset_file):
    return lambda **given: open_backend(**{"data_dir": tmp_path / "data", "preset": str(preset_file)} | given)


@pytest.fixture(scope="session")
def empty_folder(tmp_path_factory):
    open_database(settings := Settings(data_dir=tmp_path_factory.mktemp("empty"))).engine.dispose()
    return settings.data_dir


@pytest.fixture
def backend(make_backend, empty_folder, tmp_path):
    if not (tmp_path / "data").exists():  # a copy spares each test the migrations
        shutil.copytree(empty_folder, tmp_path / "data")
    return make_backend()


@pytest.fixture(scope="session")
def trained_folder(tmp_path_factory, preset_file):
    backend = open_backend(data_dir=tmp_path_factory.mktemp("trained"), preset=str(preset_file))
    backend.annotate(corpus.documents())
    backend.train()
    with backend.database.write() as session:
        queries.delete_workers(session, math.inf)
    backend.database.engine.dispose()
    return backend.settings.data_dir


@pytest.fixture
def trained(trained_folder, tmp_path, make_backend):
    shutil.copytree(trained_folder, tmp_path / "data")
    return make_backend()


@pytest.fixture
def clock(monkeypatch):
    """Calling it moves the wall clock forward."""
    real, ahead = time.time, []
    monkeypatch.setattr(time, "time", lambda: real() + sum(ahead))
    return ahead.append
