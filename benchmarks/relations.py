"""Relation F1 and edits saved, by the number of labelled sentences. It runs the missing cells and prints Markdown."""

import argparse
import time
from collections import defaultdict
from itertools import product
from pathlib import Path

from pyramid_ner.cli.console import tell
from pyramid_ner.model.cache import Cache
from pyramid_ner.model.learning.builder import RecommenderBuilder
from pyramid_ner.model.learning.documents import TrainingDocument
from pyramid_ner.model.learning.scoring import Output, Scores
from pyramid_ner.model.learning.version import Lineage, Version
from pyramid_ner.model.presets import Preset, load_preset
from pyramid_ner.model.suggest.tuning import untuned
from pyramid_ner.model.training import train
from pyramid_ner.model.training.details import STAGE, TOO_FAR

from . import results
from .corpora import Split, load_split
from .results import Result

CORPORA = "ade-relations", "scierc-relations"
SIZES = 200, 1000, None
_PERCENTS = {
    "Entity F1": "entity_f1",
    "Relation F1": "f1",
    "Relation edits saved": "saved",
    "All edits saved": "all_saved",
    "Added time": "added_time",
}


def measure(split: Split, preset: Preset, cache: Cache) -> Result:
    """F1 is that of the model alone, and edits are saved by the suggestions. Times are CPU times, without encoding."""
    seconds, ticks = defaultdict[str, float](float), [time.process_time()]

    def clock(stage: str, *_: int) -> None:
        ticks.append(time.process_time())
        seconds[stage] += ticks[-1] - ticks[-2]

    trained = train(split.train, preset, device="cpu", cache=cache, progress=clock)
    learned = [TrainingDocument(**vars(each), key=str(key)) for key, each in enumerate(split.train)]
    version = Version(trained.tagger, untuned(trained.tagger), Lineage(learned={e.key: e.digest for e in learned}))
    recommender = RecommenderBuilder().build(version, learned)
    model, served = Scores.of(split.test, Output.of(recommender, [each.text for each in split.test]))
    figures = {
        "entity_f1": model.overall.f1,
        "f1": model.relations.f1,
        "saved": served.relations.saved,
        "all_saved": (served.overall + served.relations).saved,
        "added_time": seconds[STAGE] / seconds["training"],
    }
    return {name: round(value, 4) for name, value in figures.items()} | {"too_far": trained.left_out[TOO_FAR]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help=f"the folder that holds {' and '.join(CORPORA)}")
    parser.add_argument("--only", default="", help="run only the cells whose name has this in it")
    parser.add_argument("--cache", type=Path, default=Path(".encoding_cache"))
    arguments, preset, table = parser.parse_args(), load_preset("default"), {}
    for corpus, size in product(CORPORA, SIZES):
        name = f"relations {corpus} sentences={size or 'all'} seed=0"
        if arguments.only in name and not results.saved(name, preset):
            tell(f"Running {name}")
            split = load_split(arguments.corpora, corpus, size, seed=0, use_dev=False)
            results.save(name, preset, measure(split, preset, Cache(arguments.cache)))
        result = results.saved(name, preset)
        row = {title: f"{100 * result[key]:.1f}" if result else "not run" for title, key in _PERCENTS.items()}
        table[f"{corpus}, {f'{size:,}' if size else 'all'}"] = row | {"Too far": result["too_far"] if result else ""}
    print(results.markdown(table))


if __name__ == "__main__":
    main()
