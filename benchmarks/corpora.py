"""The benchmark corpora: folders of JSON Lines, which are not shipped with the project."""

import json
import random
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from pyramid_ner.cli.file_commands import read_documents
from pyramid_ner.model.text.spans import Document, Span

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
            read_documents([corpora / f"ade/fold{(first + n) % ADE_FOLDS}.jsonl"]) for n in range(ADE_FOLDS)
        )
        train = [document for fold in rest for document in fold]
    else:
        train, dev, test = (read_documents([corpora / name / f"{part}.jsonl"]) for part in ("train", "dev", "test"))
    return Split(random.Random(seed).sample(train, sentences) if sentences else train, dev if use_dev else [], test)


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
