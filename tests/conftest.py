import os
import threading
import time
from dataclasses import dataclass

import pytest
import torch
from flask.testing import FlaskClient

from pyramid_ner.backend.settings import Settings
from pyramid_ner.backend.store import annotations, jobs
from pyramid_ner.backend.store.database import Database, open_database
from pyramid_ner.backend.web.app import create_app
from pyramid_ner.model.presets import load_preset
from pyramid_ner.model.training import train
from pyramid_ner.workers.runner import Runner
from tests import corpus, messages
from tests.encoders import make_encoder

torch.set_num_threads(1)
os.environ["OMP_NUM_THREADS"] = "1"  # for the commands and servers that tests start, which share the cores
for name in list(os.environ):
    if name.startswith(("PYRAMID_", "LABEL_STUDIO_", "BASIC_AUTH_")):
        del os.environ[name]


@pytest.fixture(scope="session")
def preset_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    make_encoder(folder / "encoder")
    path = folder / "tiny.toml"
    path.write_text(
        'encoders = ["encoder"]\nsegment = 24\nwidth = 32\nspan_width = 16\nheads = 2\ndepth = 5\ndropout = 0.05\n'
        "learning_rate = 0.02\nbatch_size = 128\nsteps = 500\nthreshold = 0.5\n"
    )
    return path


@pytest.fixture(scope="session")
def preset(preset_file):
    return load_preset(str(preset_file))


@pytest.fixture(scope="session")
def tagger(preset):
    return train(corpus.documents(), preset, device="cpu").tagger


@dataclass
class Backend:
    """The web application and a worker, in the test's own process."""

    settings: Settings
    database: Database
    http: FlaskClient
    runner: Runner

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
            return annotations.labelled_tasks(session, key or messages.key())

    def due(self):
        with self.database.read() as session:
            return jobs.due(session)

    def work(self):
        while due := self.due():
            self.runner.run(*due[0])

    def train(self, **options):
        self.send(messages.event("START_TRAINING", **options))
        self.work()


@pytest.fixture
def make_backend(tmp_path, preset_file):
    def make(**given):
        settings = Settings(**{"data_dir": tmp_path / "data", "preset": str(preset_file), "device": "cpu"} | given)
        database = open_database(settings)
        runner = Runner(settings, database, threading.Event())
        return Backend(settings, database, create_app(settings, database).test_client(), runner)

    return make


@pytest.fixture
def backend(make_backend):
    return make_backend()


@pytest.fixture
def trained(backend):
    backend.annotate(corpus.documents())
    backend.train()
    return backend


@pytest.fixture
def clock(monkeypatch):
    """Calling it moves the wall clock forward."""
    real, ahead = time.time, []
    monkeypatch.setattr(time, "time", lambda: real() + sum(ahead))
    return ahead.append
