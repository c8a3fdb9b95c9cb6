"""One training run and its scores."""

import importlib
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pyramid_ner.cli.console import progress_bars
from pyramid_ner.model.cache import Cache
from pyramid_ner.model.presets import Preset, load_preset
from pyramid_ner.model.scores import evaluate
from pyramid_ner.model.spans import Span
from pyramid_ner.model.training import train

from . import results
from .corpora import Split, load_split
from .results import Result

PEERS = ("spancat", "flat_tagger")

Predictor = Callable[[Sequence[str]], list[list[Span]]]


@dataclass(frozen=True)
class Cell:
    system: str  # a preset or a peer
    corpus: str
    sentences: int | None = None  # a random sample of train, or all of it
    seed: int = 0
    dev: bool = True
    depth: int | None = None  # instead of the preset's

    @property
    def name(self) -> str:
        depth = f" depth={self.depth}" if self.depth else ""
        return f"{self.system}{depth} {self.corpus} sentences={self.sentences or 'all'} seed={self.seed} dev={self.dev}"

    def preset(self) -> Preset:
        preset = load_preset(self.system)
        return preset.model_copy(update={"depth": self.depth or preset.depth})

    def saved(self) -> Result | None:
        return results.saved(self.name, None if self.system in PEERS else self.preset())

    def run(self, corpora: Path, cache: Cache, device: str) -> None:
        split = load_split(corpora, self.corpus, self.sentences, self.seed, self.dev)
        predict, seconds = (
            self._train_peer(split, device) if self.system in PEERS else self._train(split, cache, device)
        )
        scores = evaluate(split.test, predict([document.text for document in split.test]))
        result = {
            "device": device,
            "seconds": None if self.dev else round(seconds, 1),  # only the samples are run on an idle machine
            "f1": round(scores.overall.f1, 4),
            "macro_f1": round(sum(score.f1 for score in scores.labels.values()) / len(scores.labels), 4),
            "nested_recall": round(scores.nested_recall or 0, 4),
            "lengths": {name: round(score.f1, 4) for name, score in scores.lengths.items()},
        }
        results.save(self.name, None if self.system in PEERS else self.preset(), result)

    def _train(self, split: Split, cache: Cache, device: str) -> tuple[Predictor, float]:
        """The time is that of a whole run with the encodings cached: a first run is abandoned once it has them."""

        def until_encoded(stage: str, done: int, total: int) -> None:
            if stage == "training":
                raise InterruptedError
            progress(stage, done, total)

        options: dict[str, Any] = {"dev": split.dev, "seed": self.seed, "cache": cache, "device": device}
        with progress_bars() as progress:
            with suppress(InterruptedError):
                train(split.train, self.preset(), progress=until_encoded, **options)
            began = time.perf_counter()
            tagger = train(split.train, self.preset(), progress=progress, **options).tagger
            return tagger.predict, time.perf_counter() - began

    def _train_peer(self, split: Split, device: str) -> tuple[Predictor, float]:
        peer = importlib.import_module(f".peers.{self.system}", __package__)
        began = time.perf_counter()
        return peer.train(split.train, self.seed, device), time.perf_counter() - began
