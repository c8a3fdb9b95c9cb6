"""One training run and its scores."""

import importlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pyramid_ner.cli.console import progress_bars
from pyramid_ner.model.cache import Cache
from pyramid_ner.model.presets import Preset, load_preset
from pyramid_ner.model.text.scores import evaluate
from pyramid_ner.model.text.spans import Span
from pyramid_ner.model.training import train
from pyramid_ner.model.training.run import Run

from . import results
from .corpora import Split, load_split
from .results import Result
from .resumable import ResumableRun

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
        split = self.split(corpora)
        checkpoint = results.checkpoint(self.name, None if self.system in PEERS else self.preset(), cache.folder)
        self.score(split, self.train(split, cache, device, cache, checkpoint), device)
        checkpoint.unlink(missing_ok=True)

    def split(self, corpora: Path) -> Split:
        return load_split(corpora, self.corpus, self.sentences, self.seed, self.dev)

    def train(
        self, split: Split, cache: Cache, device: str, test_cache: Cache, checkpoint: Path | None = None
    ) -> Predictor:
        if self.system in PEERS:
            return importlib.import_module(f".peers.{self.system}", __package__).train(split.train, self.seed, device)
        with progress_bars() as progress:
            tagger = train(
                split.train,
                self.preset(),
                dev=split.dev,
                seed=self.seed,
                device=device,
                cache=cache,
                make_run=partial(ResumableRun, checkpoint) if checkpoint else Run,
                progress=progress,
            ).tagger
        tagger.cache = test_cache
        return tagger.predict

    def score(self, split: Split, predict: Predictor, device: str) -> None:
        scores = evaluate(split.test, predict([document.text for document in split.test]))
        result = {
            "device": device,
            "f1": round(scores.overall.f1, 4),
            "macro_f1": round(sum(score.f1 for score in scores.labels.values()) / len(scores.labels), 4),
            "nested_recall": round(scores.nested_recall or 0, 4),
            "lengths": {name: round(score.f1, 4) for name, score in scores.lengths.items()},
        }
        results.save(self.name, None if self.system in PEERS else self.preset(), result)
