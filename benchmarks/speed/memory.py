"""The peak resident memory of a real `serve` and its worker. It is read from /proc, so this needs Linux."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import psutil

from demo import servers
from pyramid_ner.backend import limits
from pyramid_ner.backend.projects.imported_model import import_model
from pyramid_ner.backend.settings import Settings
from pyramid_ner.backend.store.database import DATABASE_FILE, open_database

from ..studio import Studio
from .rows import Bench, Row, row

_PROJECTS, _ABSTRACTS = 20, 250  # more than the phrase memory holds
CREATED = 1767225600
_LABELLED_SENTENCES = 800
_NO_RETRAINING = {"retrain_every": 10_000, "leave_out_random": False}


def peak_gigabytes(pid: int | str = "self") -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) * 1024 / 1e9


def _peak(work: str, gigabytes: float) -> Row:
    return row(work, f"{gigabytes:.2f} GB")


@contextmanager
def serving(bench: Bench, workers: int, cached: bool) -> Iterator[tuple[servers.Server, Path]]:
    with tempfile.TemporaryDirectory() as temporary:
        (folder := Path(temporary, "data")).mkdir()
        if cached:
            bench.cache.folder.mkdir(exist_ok=True)
            (folder / "cache").symlink_to(bench.cache.folder)
        flags = ["--workers", str(workers), "--device", bench.device]
        with servers.backend(folder, servers.free_port(), flags) as server:
            yield server.wait_until_up(), folder


def web(bench: Bench) -> Iterator[Row]:
    """Each project has a model, and a full phrase memory of texts that no other has.

    The cache starts empty, as a process that never runs its encoder needs far less.
    """
    with serving(bench, workers=0, cached=False) as (server, folder):
        settings = Settings(data_dir=folder)
        for number in range(1, _PROJECTS + 1):
            studio = Studio(server.url, f"{number}.{CREATED}", bench.labels)
            studio.setup()
            import_model(settings, open_database(settings), studio.key, bench.model())
            for task in range(1, _ABSTRACTS + 1):
                studio.annotate(task, bench.long_document(200, number * _ABSTRACTS + task))
            assert any(studio.predict(bench.abstracts[5 * number :][:5]))
        (process,) = psutil.Process(server.process.pid).children()
        yield _peak(f"A web process with {_PROJECTS} projects", peak_gigabytes(process.pid))


def many_labels(bench: Bench) -> Iterator[Row]:
    """The most labels that a config may have, each on at least one span."""
    labels = [f"Label {number}" for number in range(limits.LABELS)]
    with serving(bench, workers=1, cached=True) as (server, folder):
        studio, turns = Studio(server.url, f"1.{CREATED}", labels), cycle(labels)
        studio.call("/setup", {"project": studio.key, "schema": studio.config, "extra_params": _NO_RETRAINING})
        for task, each in enumerate(bench.sentences(_LABELLED_SENTENCES), 1):
            studio.annotate(task, replace(each, spans=tuple(replace(s, label=next(turns)) for s in each.spans)))
        studio.event("START_TRAINING")
        studio.wait(lambda status: status["state"] == "idle" and status["versions"])
        studio.predict(bench.abstracts[:20])
        family = psutil.Process(server.process.pid).children(recursive=True)
        peak = max(peak_gigabytes(each.pid) for each in family)
        yield _peak(f"{len(labels):,} labels: the larger of the web process and the worker", peak)
        yield row("The same: the database", f"{(folder / DATABASE_FILE).stat().st_size / 1e6:.1f} MB")


def worker(bench: Bench) -> Iterator[Row]:
    with serving(bench, workers=1, cached=True) as (server, _):
        studio = Studio(server.url, f"1.{CREATED}", bench.labels)
        for task, document in enumerate(bench.abstracts, 1):
            studio.annotate(task, document)
        status = studio.wait(lambda status: status["state"] == "idle", 4 * 3600)
        left = f" but {status['waiting']} texts" if status["waiting"] else ""
        family = psutil.Process(server.process.pid).children(recursive=True)
        (process,) = (each for each in family if "sync,train,rank,fill" in each.cmdline())
        yield _peak(f"A worker that learns all of GENIA{left}", peak_gigabytes(process.pid))
