"""What each part is given, and the rows of the table that it gives back."""

import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import median

import torch

from pyramid_ner.model.cache import Cache
from pyramid_ner.model.presets import load_preset
from pyramid_ner.model.runtime.tagger import Tagger
from pyramid_ner.model.text.spans import Document
from pyramid_ner.model.training import train

from ..cells import Predictor
from ..corpora import Split, joined, load_split, whole_documents
from ..peers import flat_tagger

PRESET = load_preset("default")

Row = tuple[str, dict[str, str]]


@dataclass(frozen=True)
class Bench:
    corpora: Path
    folder: Path
    device: str

    @cached_property
    def cache(self) -> Cache:
        return Cache(self.folder / "cache")

    @cached_property
    def split(self) -> Split:
        return load_split(self.corpora, "genia-raw", None, 0, use_dev=False)

    @cached_property
    def labels(self) -> list[str]:
        return sorted({span.label for document in self.split.train for span in document.spans})

    @cached_property
    def abstracts(self) -> list[Document]:
        return whole_documents(self.corpora / "genia-raw/train.jsonl")

    def sentences(self, count: int, seed: int = 0) -> list[Document]:
        return random.Random(seed).sample(self.split.train, count)

    def long_document(self, words: int, seed: int) -> Document:
        """Random sentences in a row."""
        rng, sentences = random.Random(seed), []
        while words > 0:
            sentences.append(rng.choice(self.split.train))
            words -= len(sentences[-1].text.split())
        return joined(sentences)

    def model(self) -> Path:
        """The folder of a model of 200 sentences."""
        if not (path := self.folder / "model").exists():
            train(self.sentences(200), PRESET, cache=self.cache, device=self.device).tagger.save(path)
        return path

    def tagger(self) -> Tagger:
        """It has no cache."""
        return Tagger.load(self.model(), self.device)

    def flat_tagger(self) -> Predictor:
        """Barely trained, which changes nothing in the work of predicting."""
        return flat_tagger.train(self.sentences(8), 0, self.device, steps=5)


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter() - began


def in_turn(repeats: int, *works: Callable[[], object]) -> list[Sequence[float]]:
    """Each work's times. After a round to warm up they take turns, so that a slow spell falls on all."""
    return list(zip(*[[timed(work) for work in works] for _ in range(repeats + 1)][1:], strict=True))


def ratio(work: str, ours: Sequence[float], other: str, theirs: Sequence[float]) -> Row:
    """The median and range of the ratios, pair by pair or against a single time."""
    ratios = [one / two for one, two in zip(ours, theirs if len(theirs) > 1 else [*theirs] * len(ours), strict=True)]
    spread = f" ({min(ratios):.3g} to {max(ratios):.3g})" if len(ratios) > 1 else ""
    against = f"{other}: {duration(median(theirs))}"
    return row(work, duration(median(ours)), against, f"{median(ratios):.3g}{spread}")


def row(work: str, ours: str, against: str = "", ratio: str = "") -> Row:
    return work, {"Ours": ours, "Against": against, "Ratio": ratio}


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
