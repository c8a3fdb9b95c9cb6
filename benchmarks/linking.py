"""Linking spans to concepts: fit the weights that ship, and measure accuracy and cost on the NCBI disease corpus."""

import json
import random
import statistics
import string
import tempfile
import time
import timeit
import tracemalloc
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import optimize

from pyramid_ner.formats.vocabulary import read_vocabulary
from pyramid_ner.model import api
from pyramid_ner.model.batches import batches
from pyramid_ner.model.linking import ranker
from pyramid_ner.model.linking.candidates import FEATURES, Features, Query, queries_of
from pyramid_ner.model.linking.linker import Candidate, Linker, Mention
from pyramid_ner.model.linking.vocabulary import MAX_NAMES, Concept, Vocabulary
from pyramid_ner.model.text import Document, Span

from .learning import Bench, Table, run_table

ANNOTATED = {"No annotations": 0, "50 abstracts": 50, "All abstracts": None}
SAMPLES = 5  # of 50 abstracts
FOLDS = 6
MISSPELLED = 0.1  # of the phrases are also fitted with a slip of the keys, which edited abstracts lack
TIMED, REPEATS = 30, 3  # abstracts, and passes over them
DEVIATION = 3.0  # of each weight from 0

Abstract = list[Mention]
"""All its spans. One that has not exactly one concept has ""."""


class Choice(NamedTuple):
    """A phrase of one abstract, before that was learned."""

    candidates: dict[str, Features]
    right: str
    spans: int


def _vocabulary(bench: Bench) -> Vocabulary:
    return Vocabulary.build(read_vocabulary(bench.corpora / "ncbi/vocabulary.tsv"))


def _abstracts(bench: Bench, file: str, vocabulary: Vocabulary) -> list[Abstract]:
    """An alt_id is replaced by its concept's id."""

    def mention(text: str, start: int, end: int, label: str, concept: str = "") -> Mention:
        listed = vocabulary.get(concept)
        return Mention(text, Span(start, end, label), listed.id if listed else concept)

    rows = map(json.loads, (bench.corpora / file).read_text(encoding="utf-8").splitlines())
    return [[mention(row["text"], **span) for span in row["spans"]] for row in rows if row["spans"]]


def _taught(vocabulary: Vocabulary | None, abstracts: Sequence[Abstract], count: int | None, seed: int) -> Linker:
    sample = random.Random(seed).sample(abstracts, len(abstracts))[:count]
    return Linker(vocabulary).learned(dict(enumerate(sample)))


def _folds(
    vocabulary: Vocabulary | None, abstracts: Sequence[Abstract], count: int | None
) -> Iterator[tuple[Linker, Abstract]]:
    """Each abstract, with a linker that has learned so many of the other folds'."""
    for fold in range(FOLDS):
        linker = _taught(vocabulary, [each for at, each in enumerate(abstracts) if at % FOLDS != fold], count, fold)
        yield from ((linker, each) for each in abstracts[fold::FOLDS])


def _choices(linker: Linker, abstract: Abstract) -> list[Choice]:
    queries = queries_of(abstract[0].text, [each.span for each in abstract])
    counts = Counter(zip(queries, (each.concept or "" for each in abstract), strict=True))
    rng = random.Random(abstract[0].text)
    counts.update((_misspelled(query, rng), right) for query, right in [*counts] if rng.random() < MISSPELLED)
    return [Choice(linker.features(query), right, spans) for (query, right), spans in counts.items()]


def _misspelled(query: Query, rng: random.Random) -> Query:
    at, letter = rng.randrange(len(query.phrase)), rng.choice(string.ascii_lowercase)
    pair = query.phrase[at : at + 2]
    slip = rng.choice([pair[1:], letter + pair, letter + pair[1:], pair[::-1]])
    phrase = query.phrase[:at] + slip + query.phrase[at + 2 :]
    return query._replace(written=phrase, phrase=phrase)


def fitted(choices: Sequence[Choice]) -> Features:
    """The likeliest weights. A phrase weighs the root of its spans, as those of one abstract are mostly repeats."""
    rows = [row for each in choices for row in ({}, *each.candidates.values())]  # the first stands for none
    table = np.array([[row.get(name, 0) for name in FEATURES] for row in rows], float)
    sizes = [1 + len(each.candidates) for each in choices]
    firsts, weight = np.cumsum([0, *sizes[:-1]]), np.sqrt([each.spans for each in choices])
    right = firsts + [
        [*each.candidates].index(each.right) + 1 if each.right in each.candidates else 0 for each in choices
    ]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = table @ weights
        totals = np.logaddexp.reduceat(scores, firsts)
        expected = (np.exp(scores - totals.repeat(sizes)) * weight.repeat(sizes)) @ table
        pull = weights / DEVIATION**2
        return weight @ (totals - scores[right]) + pull @ weights / 2, expected - weight @ table[right] + pull

    best = optimize.minimize(loss, np.zeros(len(FEATURES)), method="L-BFGS-B", jac=True)
    return {name: value for name, value in zip(FEATURES, best.x.round(2).tolist(), strict=True) if value}


def write(bench: Bench) -> Table:
    """Replace the weights that are shipped. They are fitted on the train file alone."""
    vocabulary, weights = _vocabulary(bench), {}
    train = _abstracts(bench, "ncbi/train.jsonl", vocabulary)
    for kind, listed in ((ranker.LISTED, vocabulary), (ranker.TYPED, None)):
        pairs = (pair for count in ANNOTATED.values() for pair in _folds(listed, train, count))
        weights[kind] = fitted([choice for pair in pairs for choice in _choices(*pair)])
    ranker.WEIGHTS_FILE.write_text(json.dumps(weights, indent=2) + "\n")
    return {name: {kind: f"{each.get(name, 0):.2f}" for kind, each in weights.items()} for name in FEATURES}


def _linked(linker: Linker, abstract: Abstract) -> list[tuple[str, list[Candidate]]]:
    found = linker.link(abstract[0].text, [each.span for each in abstract])
    return [(each.concept, candidates) for each, candidates in zip(abstract, found, strict=True) if each.concept]


def _figures(pairs: Iterator[tuple[Linker, Abstract]]) -> dict[str, str]:
    linked = [row for pair in pairs for row in _linked(*pair)]
    shown = [(right, found[0]) for right, found in linked if found and found[0].chance > 0.5]
    shares: dict[str, Sequence[float]] = {
        "First": [right in [each.id for each in found[:1]] for right, found in linked],
        "Among five": [right in [each.id for each in found] for right, found in linked],
        "Suggested": [len(shown) / len(linked)],
        "Right, of those": [right == first.id for right, first in shown],
        "Their mean chance": [first.chance for _, first in shown],
    }
    return {name: f"{statistics.fmean(values):.1%}" for name, values in shares.items()}


def _rows(vocabulary: Vocabulary) -> Iterator[tuple[str, Vocabulary | None, int | None]]:
    yield from ((name, vocabulary, count) for name, count in ANNOTATED.items())
    yield from ((f"{name}, no vocabulary", None, count) for name, count in ANNOTATED.items() if count != 0)


def folds(bench: Bench) -> Table:
    """Within the train file, for tuning."""
    train = _abstracts(bench, "ncbi/train.jsonl", vocabulary := _vocabulary(bench))
    return {name: _figures(_folds(listed, train, count)) for name, listed, count in _rows(vocabulary)}


def accuracy(bench: Bench) -> Table:
    """On the dev file, given its spans."""
    vocabulary, table = _vocabulary(bench), Table()
    train, dev = (_abstracts(bench, f"ncbi/{part}.jsonl", vocabulary) for part in ("train", "dev"))
    for name, listed, count in _rows(vocabulary):
        linkers = (_taught(listed, train, count, seed) for seed in range(SAMPLES if count else 1))
        table[name] = _figures((linker, each) for linker in linkers for each in dev)
    return table


def made_up(vocabulary: Vocabulary) -> Iterator[Concept]:
    """Its concepts, and others up to a million names. Their words are drawn from its own, so that many are alike."""
    names, rng = [name.split() for each in vocabulary for name in each.names], random.Random(0)
    words = [word for name in names for word in name]
    new = (" ".join(rng.choices(words, k=len(rng.choice(names)))) for _ in range(MAX_NAMES - len(names)))
    yield from vocabulary
    for number, (name, *synonyms) in enumerate(batches(new, lambda _: 1, 3)):
        yield Concept(f"M{number}", name, tuple(synonyms))


def _seconds(work: Callable[[Abstract], object], abstracts: Sequence[Abstract]) -> float:
    """Of CPU time for one abstract, in the median pass."""
    passes = timeit.repeat(lambda: [*map(work, abstracts)], timer=time.process_time, repeat=REPEATS, number=1)
    return statistics.median(passes) / len(abstracts)


def _cost(
    vocabulary: Vocabulary, train: Sequence[Abstract], timed: Sequence[Abstract], suggestion: float
) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as name:
        vocabulary.save(folder := Path(name))
        tracemalloc.start()
        linker = _taught(Vocabulary.load(folder), train, None, 0)
        for each in timed:
            _linked(linker, each)
        memory = tracemalloc.get_traced_memory()[1] + sum(path.stat().st_size for path in folder.iterdir())
        tracemalloc.stop()
        linking = _seconds(lambda each: _linked(linker, each), timed)
        both = _seconds(lambda each: _linked(linker.learned({"new": train[0]}), each), timed)
    return {
        "Linking": f"{linking * 1000:.0f} ms",
        "Of a suggestion": f"{linking / suggestion:.0%}",
        "Just after an annotation": f"{both * 1000:.0f} ms",
        "Suggestion": f"{suggestion * 1000:.0f} ms",
        "Memory": f"{memory / 1e6:.0f} MB",
    }


def cost(bench: Bench) -> Table:
    """Beside the default preset's reading of an uncached abstract. Memory counts the vocabulary's files in whole."""
    abstracts = _abstracts(bench, "ncbi/train.jsonl", vocabulary := _vocabulary(bench))
    timed, train = abstracts[:TIMED], abstracts[TIMED:]
    tagger = api.train([Document(each[0].text, tuple(at.span for at in each)) for each in train[:10]], device="cpu")
    suggestion = _seconds(lambda each: tagger.predict([each[0].text]), timed)
    vocabularies = {"MEDIC": vocabulary, "A million names": Vocabulary.build(made_up(vocabulary))}
    return {name: _cost(each, train, timed, suggestion) for name, each in vocabularies.items()}


if __name__ == "__main__":
    run_table(str(__doc__), write, folds, accuracy, cost)
