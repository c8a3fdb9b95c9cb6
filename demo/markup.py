"""The notation of the demo's sample texts."""

import re
from collections.abc import Mapping
from pathlib import Path

from pyramid_ner.model.text import Attribute, Choice, Detail, Document, Link, Relation, Span


def read_line(line: str, labels: Mapping[str, str]) -> Document:
    """Read a line such as `The {O Bank of {P Canada}}`. `labels` says what the letters stand for.

    After a bar may come relations and attributes, as in `| 1 based_in 2, 1 status=closed`, with the spans counted as
    they open; and concepts and choices for the whole text, as in `| 1 C07, about=family`.
    """
    marked, _, notes = line.partition(" | ")
    text, spans, opened = "", dict[str, Span](), list[tuple[str, int, str]]()
    for part in re.split(r"(\{\w |\})", marked):
        if part.startswith("{"):
            opened.append((str(len(spans) + len(opened) + 1), len(text), labels[part[1]]))
        elif part == "}":
            number, start, label = opened.pop()
            spans[number] = Span(start, len(text), label)
        else:
            text += part
    details = (_detail(note.split(), spans) for note in notes.split(", ") if note)
    return Document(text, tuple(sorted(spans.values()))).with_details(details)


def _detail(words: list[str], spans: Mapping[str, Span]) -> Detail:
    if len(words) == 3:
        return Relation(spans[words[0]], spans[words[2]], words[1])
    name, equals, value = words[-1].partition("=")
    if len(words) == 1:
        return Choice(name, value)
    return Attribute(spans[words[0]], name, value) if equals else Link(spans[words[0]], name)


def read_lines(path: Path, labels: Mapping[str, str]) -> list[Document]:
    lines = path.read_text(encoding="utf-8").splitlines()
    return [read_line(line, labels) for line in lines if not line.startswith("#")]
