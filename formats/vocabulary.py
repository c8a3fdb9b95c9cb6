"""Vocabularies: tables of concepts as people save them, and OBO."""

import csv
import re
from itertools import islice
from pathlib import Path

from ..model.linking.vocabulary import Concept
from .entries import Place
from .separators import separator_of
from .table import LINES_FOR_A_HEADER, names_in
from .text_file import TextFile


def read_vocabulary(path: Path) -> list[Concept]:
    file = TextFile(path)
    lines = [line for _, line in file.lines]
    separator = separator_of(lines[:LINES_FOR_A_HEADER], "\t;,", lambda cells: "name" in names_in(cells))
    rows = csv.reader(lines, delimiter=separator)
    header = next((names for cells in rows if _is_header(names := names_in(cells))), None)
    if header is None:
        raise Place(path, 1).error("no header names an `id` and a `name` column")
    found: dict[str, tuple[list[str], list[str]]] = {}
    for cells in rows:
        row = dict(zip(header, map(str.strip, cells), strict=False))
        if id := row.get("cui") or row.get("id"):
            names, alt_ids = found.setdefault(id, ([], []))
            names += filter(None, [row.get("name", ""), *row.get("synonyms", "").split("|")])
            alt_ids += filter(None, row.get("alt_ids", "").split("|"))
    return [Concept(id, names[0], tuple(names[1:]), tuple(alt_ids)) for id, (names, alt_ids) in found.items() if names]


def is_vocabulary(path: Path) -> bool:
    with path.open(errors="replace") as lines:
        return any(_is_header(names_in(re.split("[\t;,]", line.strip()))) for line in islice(lines, LINES_FOR_A_HEADER))


def _is_header(names: list[str]) -> bool:
    return "name" in names and ("id" in names or "cui" in names)
