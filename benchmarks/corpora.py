"""The benchmark corpora: folders of JSON Lines, which are not shipped with the project."""

import json
import random
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from pyramid_ner.cli.formats.jsonl import read_documents
from pyramid_ner.model.spans import Document, Span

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


def whole_documents(path: Path) -> list[Document]:
    """The sentences of each `doc`, joined by spaces."""
    documents = []
    for _, sentences in groupby(
        map(json.loads, path.read_text(encoding="utf-8").splitlines()), lambda line: line["doc"]
    ):
        text, spans = "", list[Span]()
        for line in sentences:
            spans += [Span(len(text) + span["start"], len(text) + span["end"], span["label"]) for span in line["spans"]]
            text += line["text"] + " "
        documents.append(Document(text[:-1], tuple(spans)))
    return documents
