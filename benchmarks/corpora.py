"""The benchmark corpora: folders of JSON Lines, which are not shipped with the project."""

import random
from dataclasses import dataclass
from pathlib import Path

from pyramid_ner.cli.formats.jsonl import read_documents
from pyramid_ner.model.spans import Document

ADE_FOLDS = 10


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
            read_documents(corpora / f"ade/fold{(first + n) % ADE_FOLDS}.jsonl") for n in range(ADE_FOLDS)
        )
        train = [document for fold in rest for document in fold]
    else:
        train, dev, test = (read_documents(corpora / name / f"{part}.jsonl") for part in ("train", "dev", "test"))
    return Split(random.Random(seed).sample(train, sentences) if sentences else train, dev if use_dev else [], test)
