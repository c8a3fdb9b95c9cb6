"""The English and the multilingual encoder on four languages, and which of them is chosen when no preset is named."""

import argparse
import random
from collections.abc import Callable
from functools import partial
from pathlib import Path

from pyramid_ner.cli.console import tell
from pyramid_ner.cli.file_commands import read_documents
from pyramid_ner.formats.hints import Hints
from pyramid_ner.model.cache import Cache
from pyramid_ner.model.encoders.choice import choose_preset
from pyramid_ner.model.presets import load_preset
from pyramid_ner.model.text import Document, evaluate
from pyramid_ner.model.training import train

from . import results
from .corpora import Split
from .languages import SCORED, SENTENCES, klue


def wikineural(language: str, folder: Path) -> Split:
    """Its validation file stands in for its training file, which is far larger than is needed."""
    taught, test = (_read(folder / language / f"{part}.conllu") for part in ("val", "test"))
    return Split(taught, [], test)


def _read(path: Path) -> list[Document]:
    documents = read_documents([path], Hints("conll", columns="2,3"))
    return random.Random(0).sample(documents, len(documents))


def english_and_german(folder: Path) -> Split:
    """The sentences of the two languages in turn."""
    english, german = (wikineural(language, folder) for language in ("en", "de"))
    taught, test = (
        [each for pair in zip(first, second, strict=False) for each in pair]
        for first, second in ((english.train, german.train), (english.test, german.test))
    )
    return Split(taught, [], test)


CORPORA: dict[str, Callable[[Path], Split]] = {
    "German": partial(wikineural, "de"),
    "Russian": partial(wikineural, "ru"),
    "Korean": klue,
    "English": partial(wikineural, "en"),
    "English and German": english_and_german,
}


def f1_of(preset_name: str, corpus: str, split: Split, cache: Cache) -> float:
    name, preset = f"encoders {preset_name} {corpus} sentences={SENTENCES} seed=0", load_preset(preset_name)
    if not (result := results.saved(name, preset)):
        tell(f"Running {name}")
        tagger, scored = train(split.train[:SENTENCES], preset, device="cpu", cache=cache).tagger, split.test[:SCORED]
        result = {"f1": round(evaluate(scored, tagger.predict(each.text for each in scored)).overall.f1, 4)}
        results.save(name, preset, result)
    return float(result["f1"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "corpora", type=Path, help="the folder that holds KLUE NER's file and WikiNEuRal's de, en and ru"
    )
    parser.add_argument("--cache", type=Path, default=Path(".encoding_cache"))
    arguments, table = parser.parse_args(), {}
    for corpus, load in CORPORA.items():
        split = load(arguments.corpora)
        scores = {name: f1_of(name, corpus, split, Cache(arguments.cache)) for name in ("default", "multilingual")}
        chosen = choose_preset(None, (each.text for each in split.train[:SENTENCES]), "cpu").preset
        scores["No preset named"] = next(f1 for name, f1 in scores.items() if load_preset(name) == chosen)
        table[corpus] = {name: f"{100 * f1:.1f}" for name, f1 in scores.items()}
    print(results.markdown(table))


if __name__ == "__main__":
    main()
