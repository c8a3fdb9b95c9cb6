"""Relation F1 and edits saved, by the number of labelled sentences. It runs the missing cells and prints Markdown."""

import argparse
import json
import shutil
import time
from dataclasses import replace
from itertools import product
from pathlib import Path

from pyramid_ner.cli.console import tell
from pyramid_ner.model import constants
from pyramid_ner.model.cache import Cache
from pyramid_ner.model.learning.builder import RecommenderBuilder
from pyramid_ner.model.learning.documents import TrainingDocument
from pyramid_ner.model.learning.evaluation import Output, Scores
from pyramid_ner.model.learning.simulation import rows_of
from pyramid_ner.model.learning.version import Lineage, Version
from pyramid_ner.model.presets import Preset, load_preset
from pyramid_ner.model.runtime.tagger import Tagger
from pyramid_ner.model.runtime.windows import encode_texts
from pyramid_ner.model.scoring.fitting import of_a_project
from pyramid_ner.model.training import train
from pyramid_ner.model.training.details import add_describer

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


def pyramid(split: Split, preset: Preset, cache: Cache, checkpoint: Path) -> tuple[Tagger, int, float]:
    """The model that `train` has before it turns to relations, with its steps and seconds. It is kept until scored."""
    if not (cost := checkpoint / "cost.json").exists():
        ticks = list[float]()

        def clock(stage: str, *_: int) -> None:
            ticks.extend([time.process_time()] * (stage == "training"))

        documents = [each.with_details(()) for each in split.train]
        train(documents, preset, device="cpu", cache=cache, progress=clock).tagger.save(checkpoint / "model")
        cost.write_text(json.dumps([len(ticks), ticks[-1] - ticks[0]]))
    tagger, (steps, seconds) = Tagger.load(checkpoint / "model", "cpu"), json.loads(cost.read_text())
    tagger.cache = cache
    return tagger, steps, seconds


def measure(split: Split, tagger: Tagger, steps: int, seconds: float) -> Result:
    """F1 is that of the model alone, and edits are saved by the suggestions. Times are CPU times, without encoding."""
    encoded = encode_texts([each.text for each in split.train], tagger.encoders, tagger.preset, tagger.cache)
    began = time.process_time()
    left_out = add_describer(tagger, list(zip(split.train, encoded, strict=True)), steps)
    added = time.process_time() - began
    learned = [TrainingDocument(**vars(each), key=str(key)) for key, each in enumerate(split.train)]
    version = Version(tagger, Lineage(learned={e.key: e.digest for e in learned}))
    before = RecommenderBuilder().build(version, learned)
    latest = split.dev[: round(len(split.train) * constants.HELD_OUT_SHARE)]
    suggested = zip(before.annotate([each.text for each in latest]), latest, strict=True)
    recommender = replace(before, scorer=of_a_project([rows_of(*each) for each in suggested][: constants.SCORED_TASKS]))
    model, served = Scores.of(split.test, Output.of(recommender, [each.text for each in split.test]))
    figures = {
        "entity_f1": model.overall.f1,
        "f1": model.relations.f1,
        "saved": served.relations.saved,
        "all_saved": (served.overall + served.relations).saved,
        "added_time": added / seconds,
    }
    return {name: round(value, 4) for name, value in figures.items()} | {"too_far": left_out.total()}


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
            split = load_split(arguments.corpora, corpus, size, seed=0, use_dev=True)
            checkpoint = results.checkpoint(name, preset, arguments.cache).with_suffix("")
            results.save(name, preset, measure(split, *pyramid(split, preset, Cache(arguments.cache), checkpoint)))
            shutil.rmtree(checkpoint)
        result = results.saved(name, preset)
        row = {title: f"{100 * result[key]:.1f}" if result else "not run" for title, key in _PERCENTS.items()}
        table[f"{corpus}, {f'{size:,}' if size else 'all'}"] = row | {"Too far": result["too_far"] if result else ""}
    print(results.markdown(table))


if __name__ == "__main__":
    main()
