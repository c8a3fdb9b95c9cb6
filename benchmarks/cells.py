"""One training run and its scores."""

import importlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from pyramid_ner.cli.console import progress_bars
from pyramid_ner.model.cache import Cache
from pyramid_ner.model.presets import Preset, load_preset
from pyramid_ner.model.text.scores import evaluate
from pyramid_ner.model.text.spans import Span, overlapping
from pyramid_ner.model.training import train
from pyramid_ner.model.training.run import Run
from pyramid_ner.model.training.self_training import self_train

from . import results
from .corpora import Split, load_split, unlabelled_pool
from .results import Result
from .resumable import ResumableRun

PEERS = ("spancat", "flat_tagger")
# For the papers' presets on SciERC, which has an eighth of GENIA's sentences: a pass then has as many steps as there.
# A run ends after ten passes without a gain on dev, where the presets would make all of their 200.
SMALL_BATCHES = {"batch_size": 8, "patience": 10}

Predictor = Callable[[Sequence[str]], list[list[Span]]]


@dataclass(frozen=True)
class Cell:
    system: str  # a preset or a peer
    corpus: str
    sentences: int | None = None  # a random sample of train, or all of it
    seed: int = 0
    dev: bool = True
    depth: int | None = None  # instead of the preset's
    layers: int = 0  # of the encoder, instead of the preset's
    pool: bool = False  # whether it also learns from other sentences of train, without their labels
    small_batches: bool = False

    @property
    def name(self) -> str:
        depth = f" depth={self.depth}" if self.depth else ""
        system = self.system + depth + f" layers={self.layers}" * bool(self.layers) + " pool" * self.pool
        system += " small-batches" if self.small_batches else ""
        return f"{system} {self.corpus} sentences={self.sentences or 'all'} seed={self.seed} dev={self.dev}"

    def preset(self) -> Preset:
        preset = load_preset(self.system)
        sizes = {"depth": self.depth or preset.depth, "encoder_layers": self.layers or preset.encoder_layers}
        return preset.model_copy(update=sizes | (SMALL_BATCHES if self.small_batches else {}))

    def saved(self) -> Result | None:
        return results.saved(self.name, None if self.system in PEERS else self.preset())

    def run(self, corpora: Path, cache: Cache, device: str) -> None:
        split = self.split(corpora)
        pool = unlabelled_pool(corpora, self.corpus, split.train) if self.pool else []
        checkpoint = results.checkpoint(self.name, None if self.system in PEERS else self.preset(), cache.folder)
        self.score(split, self.train(split, cache, device, cache, checkpoint, pool), device)
        checkpoint.unlink(missing_ok=True)

    def split(self, corpora: Path) -> Split:
        return load_split(corpora, self.corpus, self.sentences, self.seed, self.dev)

    def train(
        self,
        split: Split,
        cache: Cache,
        device: str,
        test_cache: Cache,
        checkpoint: Path | None = None,
        pool: Sequence[str] = (),
    ) -> Predictor:
        if self.system in PEERS:
            return importlib.import_module(f".peers.{self.system}", __package__).train(split.train, self.seed, device)
        with progress_bars() as progress:
            make_run = partial(ResumableRun, checkpoint) if checkpoint else Run
            fit = partial(self_train, unlabelled=pool) if pool else partial(train, make_run=make_run)
            options: dict[str, Any] = {
                "dev": split.dev,
                "seed": self.seed,
                "device": device,
                "cache": cache,
                "progress": progress,
            }
            tagger = fit(split.train, preset=self.preset(), **options).tagger
        tagger.cache = test_cache
        return tagger.predict

    def score(self, split: Split, predict: Predictor, device: str) -> None:
        scores = evaluate(split.test, found := predict([document.text for document in split.test]))
        result = {
            "device": device,
            "f1": round(scores.overall.f1, 4),
            "precision": round(scores.overall.precision, 4),
            "mean_score": round(fmean([span.score for spans in found for span in spans] or [0]), 4),
            "macro_f1": round(sum(score.f1 for score in scores.labels.values()) / len(scores.labels), 4),
            "nested_recall": round(scores.nested_recall or 0, 4),
            "overlaps_found": _share_with_overlaps(found),
            "overlaps_annotated": _share_with_overlaps(document.spans for document in split.test),
            "lengths": {name: round(score.f1, 4) for name, score in scores.lengths.items()},
        }
        results.save(self.name, None if self.system in PEERS else self.preset(), result)


def _share_with_overlaps(texts: Iterable[Sequence[Span]]) -> float:
    return round(fmean(any(overlapping(spans)) for spans in texts), 4)
