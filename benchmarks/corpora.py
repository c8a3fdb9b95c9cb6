"""The benchmark corpora: folders of JSON Lines, which are not shipped with the project.

Each line is a sentence, but in `ncbi` an abstract. In `ade-relations`, the test file is fold 0 and the dev file fold 1.
"""

import json
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from pyramid_ner.cli.file_commands import read_documents
from pyramid_ner.model import constants
from pyramid_ner.model.batches import take
from pyramid_ner.model.learning.documents import count_words
from pyramid_ner.model.text.spans import Document, Span
from pyramid_ner.model.training.self_training import new_texts

ADE_FOLDS = 10
POOL = 4000  # sentences


@dataclass(frozen=True)
class Split:
    train: list[Document]
    dev: list[Document]
    test: list[Document]


def load_split(corpora: Path, name: str, sentences: int | None, seed: int, use_dev: bool) -> Split:
    """`name` is a folder, or `ade/N` to test on ADE's fold N, check on the next, and train on the rest."""
    if name.startswith("ade/"):
        first = int(name.removeprefix("ade/"))
        test, dev, *rest = (
            read_documents([corpora / f"ade/fold{(first + n) % ADE_FOLDS}.jsonl"]) for n in range(ADE_FOLDS)
        )
        train = [document for fold in rest for document in fold]
    else:
        train, dev, test = (read_documents([corpora / name / f"{part}.jsonl"]) for part in ("train", "dev", "test"))
    return Split(random.Random(seed).sample(train, sentences) if sentences else train, dev if use_dev else [], test)


def unlabelled_pool(corpora: Path, name: str, labelled: Sequence[Document]) -> list[str]:
    """As many words of random other sentences of train as the loop would fetch."""
    texts = [each.text for each in load_split(corpora, name, POOL, 0, use_dev=False).train]
    return take(new_texts(texts[::-1], (each.text for each in labelled)), count_words, constants.UNLABELLED_WORDS[1])


def whole_documents(path: Path) -> list[Document]:
    """The sentences of each `doc`."""
    names = (json.loads(line)["doc"] for line in path.read_text(encoding="utf-8").splitlines())
    return [joined(sentences) for _, sentences in groupby(read_documents([path]), lambda _: next(names))]


def joined(sentences: Iterable[Document]) -> Document:
    """With a space between each two."""
    text, spans = "", list[Span]()
    for each in sentences:
        spans += [replace(span, start=len(text) + span.start, end=len(text) + span.end) for span in each.spans]
        text += each.text + " "
    return Document(text[:-1], tuple(spans))
