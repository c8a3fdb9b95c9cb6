"""Choices for the whole text: how often SNIPS's intent is right, and what learning it does to the spans."""

import random
from dataclasses import replace
from functools import partial
from statistics import fmean

from pyramid_ner.cli.file_commands import read_documents
from pyramid_ner.model.text import Document
from pyramid_ner.model.text.scores import Evaluation, evaluate_documents
from pyramid_ner.model.training import train

from .learning import PRESET, Bench, Table, run_table
from .results import Result

SIZES, SAMPLES = (50, 200), 3
_TITLES = {"intent": "Intent right", "f1": "Span F1", "f1_without": "Span F1, trained without intents"}


def _measure(bench: Bench, size: int, seed: int) -> Result:
    pool, test = (read_documents([bench.corpora / f"snips/{part}.jsonl"]) for part in ("train", "test"))
    sample = random.Random(seed).sample(pool, size)

    def scored(documents: list[Document]) -> Evaluation:
        tagger = train(documents, PRESET, seed=seed, device=bench.device, cache=bench.cache).tagger
        tagger.cache = bench.cache
        return evaluate_documents(test, tagger.annotate(each.text for each in test))

    both, alone = scored(sample), scored([replace(each, choices=()) for each in sample])
    return {"intent": round(both.choices.recall, 4), "f1": round(both.f1, 4), "f1_without": round(alone.f1, 4)}


def intents(bench: Bench) -> Table:
    """Each figure is the mean of the samples, with the lowest and the highest."""
    table = Table()
    for size in SIZES:
        cells = (
            bench.cell(f"choices snips texts={size} seed={seed}", partial(_measure, bench, size, seed))
            for seed in range(SAMPLES)
        )
        if done := [*filter(None, cells)]:
            columns = {title: [100 * each[key] for each in done] for key, title in _TITLES.items()}
            table[f"{size} texts"] = {
                title: f"{fmean(each):.1f} ({min(each):.1f} to {max(each):.1f})" for title, each in columns.items()
            }
    return table


if __name__ == "__main__":
    run_table(str(__doc__), intents)
