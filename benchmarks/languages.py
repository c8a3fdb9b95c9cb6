"""Spans inside words, in Korean and Hebrew, with cuts and without. It runs the missing cells and prints Markdown."""

import argparse
import math
import random
from collections.abc import Iterator
from itertools import islice, product
from pathlib import Path
from unittest.mock import patch

from pyramid_ner.cli.console import tell
from pyramid_ner.model import constants
from pyramid_ner.model.cache import Cache
from pyramid_ner.model.presets import Preset, load_preset
from pyramid_ner.model.runtime.cells import to_cells
from pyramid_ner.model.suggest.memory import PhraseMemory
from pyramid_ner.model.suggest.recommender import Recommender
from pyramid_ner.model.text import Document, Span, evaluate
from pyramid_ner.model.training import train

from . import results
from .corpora import Split
from .results import Result

SENTENCES = 200  # to train on
SCORED = 400  # test sentences that the model reads; the other figures are of all
_PERCENTS = {"Left out": "left_out", "Model F1": "f1", "Memory F1": "memory_f1"}


def klue(folder: Path) -> Split:
    """KLUE NER's dev file, divided 2,000 / 1,000 / 2,000. So the scores cannot be compared with published ones."""
    documents = []
    for rows in _sentences(folder / "klue-ner-v1.1_dev.tsv", "\t"):
        tagged = [(at, at + 1, tag) for at, (_, tag) in enumerate(rows)]
        documents.append(Document("".join(character for character, _ in rows), _spans(tagged)))
    random.Random(0).shuffle(documents)
    return Split(documents[:2000], documents[2000:3000], documents[3000:])


def nemo(folder: Path) -> Split:
    train, dev, test = (list(_hebrew(folder, part)) for part in ("train", "dev", "test"))
    return Split(random.Random(0).sample(train, len(train)), dev, test)


def _hebrew(folder: Path, part: str) -> Iterator[Document]:
    """A span begins where its first morpheme does in the written word, and ends with its last word."""
    files = (_sentences(folder / f"{kind}_gold_{part}.bmes", " ") for kind in ("token-multi", "morph"))
    for words, morphemes in zip(*files, strict=True):
        text, tagged, following = "", [], iter(morphemes)
        for word, tags in words:
            start, text = len(text), text + word + " "
            for morpheme, tag in islice(following, tags.count("^") + 1):
                tagged.append((min(start, len(text) - 2), len(text) - 1, tag))
                start += len(morpheme) * text.startswith(morpheme, start)  # an article may be unwritten
        yield Document(text[:-1], _spans(tagged))


def _sentences(path: Path, separator: str) -> list[list[list[str]]]:
    blocks = (block.splitlines() for block in path.read_text(encoding="utf-8").strip().split("\n\n"))
    return [[line.rsplit(separator, 1) for line in lines if not line.startswith("## ")] for lines in blocks]


def _spans(tagged: list[tuple[int, int, str]]) -> tuple[Span, ...]:
    spans = list[Span]()
    for start, end, tag in tagged:
        if tag != "O":
            spans.append(Span(start if tag[0] in "BS" else spans.pop().start, end, tag[2:]))
    return tuple(spans)


def measure(taught: list[Document], test: list[Document], preset: Preset, cache: Cache) -> Result:
    tagger = train(taught, preset, device="cpu", cache=cache).tagger
    memory = Recommender(memory=PhraseMemory(taught, unlearned=range(len(taught))))
    golds = [to_cells(each, tagger.cuts.tokenize(each.text), preset.depth) for each in test]
    left_out, scored = sum(gold.left_out.total() for gold in golds), random.Random(0).sample(test, SCORED)
    figures = {
        "left_out": left_out / (left_out + sum(gold.kept for gold in golds)),
        "f1": evaluate(scored, tagger.predict(each.text for each in scored)).overall.f1,
        "memory_f1": evaluate(test, memory.suggest([each.text for each in test])).overall.f1,
    }
    return {name: round(value, 4) for name, value in figures.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder that holds the files of KLUE NER and NEMO")
    parser.add_argument("--cache", type=Path, default=Path(".encoding_cache"))
    arguments, preset, table = parser.parse_args(), load_preset("multilingual"), {}
    for load, cuts in product((klue, nemo), (False, True)):
        name = f"languages {load.__name__} sentences={SENTENCES} seed=0 cuts={cuts}"
        if not (result := results.saved(name, preset)):
            tell(f"Running {name}")
            split = load(arguments.corpora)
            with patch.object(constants, "SHARE_TO_CUT", constants.SHARE_TO_CUT if cuts else math.inf):
                result = measure(split.train[:SENTENCES], split.test, preset, Cache(arguments.cache))
            results.save(name, preset, result)
        row = {title: f"{100 * result[key]:.1f}" for title, key in _PERCENTS.items()}
        table[f"{load.__name__.upper()}, {'with cuts' if cuts else 'whole words'}"] = row
    print(results.markdown(table))


if __name__ == "__main__":
    main()
