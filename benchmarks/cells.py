"""One training run and its scores. Each is saved when it ends, so a table can be finished over many sittings."""

import hashlib
import importlib
import json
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

from .corpora import Split, load_split

RESULTS = Path(__file__).with_name("results.jsonl")
PEERS = ("spancat", "flat_tagger")

Result = dict[str, Any]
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
        """Its result, unless the preset has changed since. After a change to the code, delete the lines it affects."""
        result = _read().get(self.name)
        return result if result and result["settings"] == self._settings() else None

    def run(self, corpora: Path, cache: Cache, device: str) -> None:
        split = load_split(corpora, self.corpus, self.sentences, self.seed, self.dev)
        predict, seconds = (
            self._train_peer(split, device) if self.system in PEERS else self._train(split, cache, device)
        )
        scores = evaluate(split.test, predict([document.text for document in split.test]))
        result = {
            "cell": self.name,
            "settings": self._settings(),
            "device": device,
            "seconds": None if self.dev else round(seconds, 1),  # only the samples are run on an idle machine
            "f1": round(scores.overall.f1, 4),
            "macro_f1": round(sum(score.f1 for score in scores.labels.values()) / len(scores.labels), 4),
            "nested_recall": round(scores.nested_recall or 0, 4),
            "lengths": {name: round(score.f1, 4) for name, score in scores.lengths.items()},
        }
        results = _read() | {self.name: result}
        aside = RESULTS.with_suffix(".partial")
        aside.write_text("".join(json.dumps(results[name]) + "\n" for name in sorted(results)))
        aside.replace(RESULTS)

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

    def _settings(self) -> str | None:
        return (
            None if self.system in PEERS else hashlib.sha256(self.preset().model_dump_json().encode()).hexdigest()[:8]
        )


def _read() -> dict[str, Result]:
    lines = RESULTS.read_text().splitlines() if RESULTS.exists() else []
    return {result["cell"]: result for result in map(json.loads, lines)}
