"""A careless annotator, simulated."""

import random
import re
from collections.abc import Sequence
from dataclasses import replace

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
