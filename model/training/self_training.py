"""Self-training: a few models label unlabelled texts together, and one more learns from those and the labelled."""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean

import torch

from .. import constants
from ..cache import Cache
from ..presets import Preset
from ..progress import Progress, silent
from ..runtime.cells import SpanProbabilities
from ..runtime.tagger import Tagger
from ..runtime.windows import EncodedText
from ..text import Document, Span, Weight
from . import Trained, train


def self_train(
    documents: Sequence[Document],
    unlabelled: Iterable[str],
    preset: Preset,
    *,
    weights: Sequence[Weight] = (),
    dev: Sequence[Document] = (),
    seed: int = 0,
    device: str | None = None,
    cache: Cache | None = None,
    progress: Progress = silent,
) -> Trained:
    """Texts that are among the `documents` or in `dev` stay out. With none left, this is plain training.

    Any of the `documents` that a model has labelled count as those do that the teachers label.
    """
    documents, guessed = apart(documents, dev)
    fit = partial(train, documents, preset, weights=weights, device=device, progress=progress)
    texts = new_texts(unlabelled, (each.text for each in (*documents, *guessed, *dev)))
    if not (texts and any(each.spans for each in documents)):  # only spans are learned from them
        return fit(seed=seed, dev=dev, self_labelled=guessed, cache=cache)
    with tempfile.TemporaryDirectory(prefix="pyramid-") as folder:
        shared = cache or Cache(Path(folder))  # so that each text is encoded once
        teachers = [fit(seed=seed + 1 + turn, cache=shared).tagger for turn in range(constants.TEACHERS)]
        trained = fit(seed=seed, dev=dev, self_labelled=[*guessed, *label(teachers, texts, progress)], cache=shared)
    trained.tagger.cache = cache
    return trained


def apart(documents: Sequence[Document], dev: Sequence[Document]) -> tuple[list[Document], list[Document]]:
    """People's documents; and a model's, each once and none that people have labelled there or in `dev`."""
    by_people = [each for each in documents if not each.by_model]
    guessed = {each.text: each for each in documents if each.by_model}
    return by_people, [guessed[text] for text in new_texts(guessed, (each.text for each in (*by_people, *dev)))]


def new_texts(texts: Iterable[str], known: Iterable[str]) -> list[str]:
    """Each once, and none that is blank or has the words of a known one."""
    barred = {tuple(text.split()) for text in ("", *known)}
    return [*{words: text for text in texts if (words := tuple(text.split())) not in barred}.values()]


def label(teachers: Sequence[Tagger], texts: Sequence[str], progress: Progress = silent) -> list[Document]:
    """By the mean of the teachers' probabilities, moved halfway to the mean for each phrase in all the texts."""
    first, found, by_phrase = teachers[0], list[list[Span]](), defaultdict(list)
    for text in (each for group, report in first.encoded(texts, progress) for each in _read(teachers, group, report)):
        found.append(first.propose(text))
        for span in found[-1]:
            by_phrase[text.text[span.start : span.end], span.label].append(span.score)
    means, documents = {phrase: fmean(scores) for phrase, scores in by_phrase.items()}, []
    for words, spans in zip(texts, found, strict=True):
        moved = (
            replace(each, score=(each.score + means[words[each.start : each.end], each.label]) / 2) for each in spans
        )
        documents.append(Document(words, tuple(first.choose(words, [*moved]))))
    return documents


def _read(
    teachers: Sequence[Tagger], texts: Sequence[EncodedText], between: Callable[[], None]
) -> Iterator[SpanProbabilities]:
    """They have learned the same documents, so they have the same tokens and classes."""
    for readings in zip(*(teacher.classify(texts, between) for teacher in teachers), strict=True):
        yield readings[0]._replace(cells=torch.stack([each.cells for each in readings]).mean(0))
