"""Glossaries and lists of regular expressions: tables as people save them, and spaCy's pattern files."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ..model.errors import PyramidError
from ..model.suggest.patterns import MAX_SIZE, build
from ..model.suggest.phrase_list import ANY_CASE
from .cells import SEPARATORS, first_lines, rows_in, rows_under
from .entries import Place
from .input_file import InputFile
from .separators import separator_of
from .table import names_in

MAX_ENTRIES = 1_000_000

_PHRASE_COLUMNS = ("phrase", "term", "text", "pattern", "name", "word", "keyword", "entity")  # the likeliest first
LABEL_COLUMNS = ("label", "type", "entity_type", "category", "class", "tag", "entity")
_TOO_MANY = "more than a million entries; keep those that may occur in the project's texts"
_EMPTY = "it has no {}; to stop using an earlier file, run `pyramid-ner sources --remove`"

Row = tuple[int, str, str]  # the line, a phrase or a pattern, and its label


class _Header(NamedTuple):
    line: int
    separator: str
    names: list[str]
    phrase: int
    label: int


def read_phrases(path: Path) -> dict[str, list[str]]:
    """The labels of each phrase, as they are written."""
    file = InputFile(path)
    if file.is_json:
        rows = _spacy_rows(file)
    elif header := _header(file, _PHRASE_COLUMNS):
        rows = _rows_under(header, file)
    else:
        rows = _pairs(file)
    phrases: dict[str, list[str]] = {}
    for count, (_, phrase, label) in enumerate(rows, 1):
        if count > MAX_ENTRIES:
            raise Place(path).error(_TOO_MANY)
        if label not in (labels := phrases.get(phrase, [])):
            phrases[phrase] = [*labels, sys.intern(label)]
    if not phrases:
        raise Place(path).error(_EMPTY.format("phrases"))
    return phrases


def read_patterns(path: Path) -> list[tuple[str, str]]:
    """Regular expressions, each with its label."""
    file = InputFile(path)
    if not (header := _header(file, ("pattern", "regex"))):
        raise Place(path, 1).error("no header that names a `pattern` and a `label` column")
    patterns, room = [], MAX_SIZE
    for line, pattern, label in _rows_under(header, file):
        try:
            room -= build(pattern, room)[1]
        except PyramidError as error:
            raise Place(path, line).error(f"`{pattern:.80}` {error}") from None
        patterns.append((pattern, label))
    if not patterns:
        raise Place(path).error(_EMPTY.format("patterns"))
    return patterns


def _header(file: InputFile, phrase_columns: tuple[str, ...]) -> _Header | None:
    """Lines above it, such as a title, are passed over."""

    def columns_in(cells: list[str]) -> tuple[int, int] | None:
        names = names_in(cells)
        phrase = next((names.index(name) for name in phrase_columns if name in names), None)
        label = next((names.index(name) for name in LABEL_COLUMNS if name in names), None)
        return None if phrase is None or label is None or phrase == label else (phrase, label)

    lines = first_lines(file.text)
    separator = separator_of(lines, "".join(SEPARATORS), columns_in)
    rows = [names_in(line.split(separator)) for line in lines]
    for line, names in enumerate(rows, 1):
        if columns := columns_in(names):
            phrase, label = columns
            # Below other phrases with the label "Type", "name" and "Type" are one more entry.
            if not any(above[label : label + 1] == [names[label]] for above in rows[: line - 1]):
                return _Header(line, separator, names, phrase, label)
    return None


def _rows_under(header: _Header, file: InputFile) -> Iterator[Row]:
    titles = [header.names[header.phrase], header.names[header.label]]
    for line, cells in rows_under(file, header.separator, header.line, len(header.names)):
        phrase, label = cells[header.phrase], cells[header.label]
        if not phrase or not label:
            column = header.names[header.label if phrase else header.phrase]
            raise Place(file.path, line).error(f"the {column} is empty")
        if names_in([phrase, label]) != titles:  # files that were joined repeat the header
            yield line, phrase, label


def _pairs(file: InputFile) -> Iterator[Row]:
    """The rows of a table without a header."""
    separator = separator_of(first_lines(file.text), "".join(SEPARATORS), lambda cells: len(cells) > 1)
    for line, cells in rows_in(file, separator):
        if len(filled := [*filter(None, cells)]) != 2:
            advice = f"write a phrase, {SEPARATORS[separator]} and a label"
            raise Place(file.path, line).error(f"{advice}, or name the columns `phrase` and `label` in a header")
        yield line, filled[0], filled[1]


def _spacy_rows(file: InputFile) -> Iterator[Row]:
    if file.text.count('"label"') > MAX_ENTRIES:  # before the slow parsing
        raise Place(file.path).error(_TOO_MANY)
    for place, record in file.records:
        pattern, label = record.get("pattern"), record.get("label")
        if isinstance(pattern, list):
            pattern = " ".join(_word(place, token) for token in pattern)
        if not all(isinstance(each, str) and each.strip() for each in (pattern, label)):
            raise place.error('write {"label": "a label", "pattern": "a phrase"}')
        yield place.line, str(pattern).strip(), str(label).strip()


def _word(place: Place, token: Any) -> str:
    match [*token.items()] if isinstance(token, dict) else None:
        case [(str(key), str(word))] if key.upper() in ("ORTH", "TEXT"):
            return word
        case [(str(key), str(word))] if key.upper() == "LOWER":
            return " ".join(ANY_CASE + each for each in word.split())
    raise place.error("a token pattern may only list words, by ORTH, TEXT or LOWER; write the phrase as a string")
