"""Work with known errors: careless annotators, simulated, and a real crowd."""

import json
import random
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path

from pyramid_ner.cli.file_commands import read_documents
from pyramid_ner.model.text import Document, Span


def spoil(document: Document, share: float, labels: Sequence[str], rng: random.Random) -> Document:
    """Drop, relabel or move so many of the spans, each with the same chance."""
    spans = set()
    for span in document.spans:
        way = rng.choice(["drop", "relabel", "move"]) if rng.random() < share else "keep"
        if way == "relabel":
            spans.add(replace(span, label=rng.choice([label for label in labels if label != span.label])))
        elif way != "drop":
            spans.add(_moved(document.text, span, rng) if way == "move" else span)
    return replace(document, spans=tuple(sorted(spans)))


def _moved(text: str, span: Span, rng: random.Random) -> Span:
    """One edge goes a word in or out."""
    words = [found.span() for found in re.finditer(r"\S+", text)]
    starts, ends = [start for start, _ in words], [end for _, end in words]
    near_start = [at for at in starts if at < span.start][-1:] + [at for at in starts if span.start < at < span.end][:1]
    near_end = [at for at in ends if span.start < at < span.end][-1:] + [at for at in ends if at > span.end][:1]
    moved = [replace(span, start=at) for at in near_start] + [replace(span, end=at) for at in near_end]
    return rng.choice(moved or [span])


def team_work(documents: Sequence[Document], shares: Sequence[float]) -> list[tuple[int, Document]]:
    """Deal the documents in turn to annotators 1, 2 and so on, each of whom spoils their share of the spans."""
    labels, rng = sorted({span.label for each in documents for span in each.spans}), random.Random(0)
    turns = zip(cycle(enumerate(shares, 1)), documents, strict=False)
    return [(who, spoil(each, share, labels, rng)) for (who, share), each in turns]


def crowd_work(folder: Path) -> tuple[list[Document], list[tuple[int, Document]]]:
    """Real errors: the true documents of `conll-crowd`, and for each the work of one random crowd worker."""
    path, work, rng = folder / "annotations.jsonl", defaultdict(list), random.Random(0)
    for row in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        work[row["text"]].append((row["annotator"], Document(row["text"], tuple(Span(**s) for s in row["spans"]))))
    truth = read_documents([folder / "truth.jsonl"])
    return truth, [rng.choice(work[each.text]) for each in truth]
