"""Training from scratch, and again after a few more annotations."""

import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path

from pyramid_ner.model.cache import Cache
from pyramid_ner.model.devices import choose_device
from pyramid_ner.model.encoders import Encoders
from pyramid_ner.model.learning.simulation import Project
from pyramid_ner.model.runtime.windows import encode_texts
from pyramid_ner.model.text.scores import evaluate

from ..cells import Cell
from .rows import PRESET, Bench, Row, ratio, row, timed

_PEERS = "flat_tagger", "spancat"
_FIRST, _MORE, _ROUNDS = 1000, 20, 20


def from_nothing(bench: Bench, sentences: int) -> Iterator[Row]:
    """The runs are those of the table `samples`, and fill in any that it lacks."""
    encoders = Encoders(PRESET, choose_device(bench.device))
    import_module("..peers.spancat", __package__)  # here, so that it is not timed

    def run(system: str, seed: int) -> tuple[float, float]:
        """The seconds to encode, and those to train."""
        cell = Cell(system, "genia-raw", sentences, seed, dev=False)
        split = cell.split(bench.corpora)
        with tempfile.TemporaryDirectory() as folder:
            texts = [document.text for document in split.train if system not in _PEERS]
            encoding = timed(partial(encode_texts, texts, encoders, PRESET, Cache(Path(folder))))
            began = time.perf_counter()
            predict = cell.train(split, Cache(Path(folder)), bench.device, test_cache=bench.cache)
            training = time.perf_counter() - began
        if not cell.saved():
            cell.score(split, predict, bench.device)
        return encoding, training

    ours, theirs = [run("default", 0)], {}
    for seed, peer in enumerate(_PEERS, 1):
        theirs[peer] = run(peer, 0)
        ours.append(run("default", seed))
    work, cached = f"Train on {sentences:,} sentences", [training for _, training in ours]
    for peer in _PEERS:
        yield ratio(f"{work}, beside {peer}", cached, peer, [theirs[peer][1]])
    yield ratio(f"{work}, cold", [one + two for one, two in ours], "flat_tagger", [theirs["flat_tagger"][1]])


def retraining(bench: Bench) -> Iterator[Row]:
    """Whole rounds as a worker does them, with judging. The encodings are cached."""
    documents, test = bench.sentences(_FIRST + _MORE * _ROUNDS), bench.split.test
    encode_texts([each.text for each in documents], Encoders(PRESET, choose_device(bench.device)), PRESET, bench.cache)

    def f1(project: Project) -> str:
        assert project.version
        return f"{100 * evaluate(test, project.version.tagger.predict(each.text for each in test)).overall.f1:.1f}"

    project, warm, anew, rows = Project(PRESET, bench.cache, bench.device), [], [], []
    for document in documents[:_FIRST]:
        project.submit(document)
    project.retrain()
    rejected = 0
    for number in range(1, _ROUNDS + 1):
        for document in documents[len(project.documents) :][:_MORE]:
            project.submit(document)
        project.seed = number
        before = project.version
        warm.append(timed(project.retrain))
        rejected += project.version is before
        if number in (1, _ROUNDS):
            anew.append(timed((fresh := replace(project, version=None)).retrain))
            rows.append(
                row(
                    f"F1 after round {number} ({rejected} candidates rejected)",
                    f1(project),
                    f"from scratch: {f1(fresh)}",
                )
            )
    yield ratio(
        f"Retrain after {_MORE} new sentences, for {_ROUNDS} rounds from {_FIRST:,}",
        warm,
        "from scratch",
        anew[:1],
    )
    yield from rows
