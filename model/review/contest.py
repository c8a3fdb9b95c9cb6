"""Which of some presets learns a set of annotations best, by cross-validation on the same folds."""

import math
import time
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from .. import constants, training
from ..batches import take
from ..cache import Cache
from ..devices import choose_device
from ..encoders import Encoders
from ..errors import PyramidError
from ..learning.documents import count_words, text_hash
from ..learning.promotion import Suggestions, stretches
from ..presets import Preset
from ..progress import Progress, silent
from ..runtime.tagger import Tagger
from ..text import Document, Score, Span, evaluate
from ..text.intervals import Interval, middle, resampled_sums
from .cross_validation import has_enough_spans, in_folds


class Standing(NamedTuple):
    """How one preset did."""

    f1: float
    difference: float  # its F1 less that of the best
    difference_interval: Interval
    seconds_per_text: float  # to encode a new text and find its spans

    @property
    def is_clearly_worse(self) -> bool:
        return self.difference_interval[1] < 0


class Contest(NamedTuple):
    standings: list[Standing]  # in the order of the presets
    best: int  # the index of the first with the highest F1
    texts: int


def hold_contest(
    documents: Sequence[Document],
    presets: Sequence[Preset],
    device: str | None,
    cache: Cache,
    progress: Progress = silent,
) -> Contest:
    """Only spans are learned and scored. Few texts are divided twice, which evens out the luck of a training."""
    distinct = {text_hash(each.text): each.with_details(()) for each in documents}
    sample = take((distinct[key] for key in sorted(distinct)), _words, constants.FROM_SCRATCH_WORDS)
    if not has_enough_spans(sample):
        counts = [len(each.spans) for each in sample if each.spans]
        fewest = f"it takes at least {constants.SPANS_TO_REVIEW} spans, in {constants.FOLDS} or more texts"
        raise PyramidError(f"there are too few annotations to compare on: {fewest}, not {sum(counts)} in {len(counts)}")
    for preset in presets:  # so that a wrong name is told before any training
        Encoders(preset, choose_device(device))
    divisions = 2 if sum(map(_words, sample)) < constants.WORDS_TO_DIVIDE_ONCE else 1
    runs = [*product(range(len(presets)), range(divisions), range(constants.FOLDS))]
    found = [[[list[Span]() for _ in sample] for _ in range(divisions)] for _ in presets]
    seconds = dict[int, float]()
    for done, (which, division, fold) in enumerate(runs):

        def report(*_: object, done: int = done) -> None:
            progress("comparing", done, len(runs))

        folds, seed = in_folds(sample, division), division * constants.FOLDS + fold
        taught = [each for each, place in zip(sample, folds, strict=True) if place != fold]
        own = [at for at, place in enumerate(folds) if place == fold]
        tagger = training.train(taught, presets[which], seed=seed, device=device, cache=cache, progress=report).tagger
        for at, spans in zip(own, tagger.predict(sample[at].text for at in own), strict=True):
            found[which][division][at] = spans
        if which not in seconds:
            seconds[which] = _seconds_per_text(tagger, sample)
    progress("comparing", len(runs), len(runs))
    return compared(sample, found, [*seconds.values()])


def compared(
    documents: Sequence[Document], found: Sequence[Sequence[Suggestions]], seconds: Sequence[float]
) -> Contest:
    """By a paired bootstrap. `found` has, for each preset and division, each document's spans.

    A stretch of text is drawn with all that was found in it, as a second division adds no new text.
    """
    readings, rows = [reading for of_preset in found for reading in of_preset], []
    for row in zip(documents, *readings, strict=True):
        for gold, spans in stretches(*row):
            scores = (evaluate([gold], [each]).overall for each in spans)
            totals = [sum((next(scores) for _ in of_preset), Score()) for of_preset in found]
            rows.append(tuple(part for each in totals for part in (2 * each.correct, each.gold + each.predicted)))
    f1, resampled = _f1(np.sum(rows, axis=0)), _f1(resampled_sums(rows))
    best, pairs = int(f1.argmax()), math.comb(len(found), 2)  # all pairs count, as any preset might have been the best
    intervals = (middle(each - resampled[:, best], one_of=pairs) for each in resampled.T)
    standings = [
        Standing(float(its), float(its - f1[best]), interval, its_seconds)
        for its, interval, its_seconds in zip(f1, intervals, seconds, strict=True)
    ]
    return Contest(standings, best, len(documents))


def _f1(sums: np.ndarray) -> np.ndarray:
    """(..., a numerator and a denominator for each preset) -> (..., presets)"""
    return sums[..., ::2] / np.maximum(sums[..., 1::2], 1)


def _seconds_per_text(tagger: Tagger, documents: Sequence[Document]) -> float:
    texts, tagger.cache = [each.text for each in take(documents, _words, constants.TIMED_WORDS)], None
    began = time.perf_counter()
    tagger.predict(texts)
    return (time.perf_counter() - began) / len(texts)


def _words(document: Document) -> int:
    return count_words(document.text)
