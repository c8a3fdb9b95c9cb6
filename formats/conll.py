"""CoNLL columns: a token on each line, a tag column for each nesting level, a blank line after each sentence."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from ..model.text import Span
from .entries import Entry, Place, Report
from .input_file import InputFile

SUFFIXES = {".conll", ".bio", ".bioes", ".bmes", ".iob", ".iob2"}

Row = tuple[Place, list[str]]

_is_tag = re.compile(r"O|[BIESLUM][-_].+").fullmatch
_is_header = re.compile(r"(ner|tag|label|level|bio|iob).*", re.IGNORECASE).fullmatch
_PHRASES = {"NP", "VP", "PP", "ADJP", "ADVP", "CONJP", "INTJ", "LST", "PRT", "SBAR", "UCP"}
_SAMPLE_LINES = 200


def recognises(file: InputFile) -> bool:
    if file.is_json:
        return False
    rows = [cells for _, cells in _rows(file.lines[:_SAMPLE_LINES]) if cells]
    tagged = [cells for cells in rows if _ends_in_tag(cells)]
    # A line of prose may end in "B-cell".
    unlike_prose = any("O" in cells or len(cells) == 2 or all(map(_is_tag, cells[-2:])) for cells in tagged)
    return file.suffix in SUFFIXES or (2 * len(tagged) > len(rows) and unlike_prose)


def read(file: InputFile, report: Report) -> list[Entry]:
    groups = groupby(_rows(file.lines), key=lambda row: bool(row[1]))
    sentences = [list(rows) for filled, rows in groups if filled]
    rows = [row for sentence in sentences for row in sentence]
    if not rows:
        return []
    levels = _tag_columns(rows, report)
    numbers = (cells[0] == str(number) for sentence in sentences for number, (_, cells) in enumerate(sentence, 1))
    token_column, entries = levels[0] > 1 and all(numbers), []
    for sentence in sentences:
        columns = list(zip(*(cells for _, cells in sentence), strict=True))
        spans = {span for level in levels for span in _spans(columns[level])}
        entries.append(Entry.of_tokens(sentence[0][0], columns[token_column], spans, {}))
    return entries


def _rows(lines: Sequence[tuple[Place, str]]) -> list[Row]:
    """Each line's cells, less comments and a header. A line that ends a sentence has none."""
    sample = [line for _, line in lines[:_SAMPLE_LINES]]
    separator = max(";, ", key=lambda mark: sum(_ends_in_tag(_cells(line, mark)) for line in sample))
    rows: list[Row] = []
    for place, line in lines:
        cells = _cells(line, separator)
        is_header = not rows and len(cells) > 1 and _is_header(cells[-1])
        if not cells or cells[0] == "-DOCSTART-":
            rows += [(place, [])] if rows else []
        elif _ends_in_tag(cells) or not (is_header or line.startswith("#")):
            rows.append((place, cells))
    return rows


def _cells(line: str, separator: str) -> list[str]:
    if separator == " " or not 0 < len(line) < csv.field_size_limit():
        cells = line.strip("\t ").split("\t" if "\t" in line.strip() else " ")
    else:
        cells = next(csv.reader([line], delimiter=separator))
    return [cell.strip(" ") for cell in cells if cell.strip(" ")]


def _ends_in_tag(cells: list[str]) -> bool:
    return len(cells) > 1 and bool(_is_tag(cells[-1]))


def _tag_columns(rows: list[Row], report: Report) -> list[int]:
    """The last column, and those before it that hold tags too."""
    ((width, _),) = Counter(len(cells) for _, cells in rows).most_common(1)
    for place, cells in rows:
        if len(cells) < 2:
            raise place.error("a line needs a token and a tag")
        if len(cells) != width:
            raise place.error(f"{len(cells)} columns, where most lines have {width}")
    levels = [width - 1]
    for column in range(width - 2, 0, -1):
        tags = [cells[column] for _, cells in rows if _is_tag(cells[column])]
        if 2 * len(tags) <= len(rows):
            break
        if (labels := {tag[2:] for tag in tags if tag != "O"}) and labels <= _PHRASES:  # as in CoNLL-2003
            report.count_label(Place(rows[0][0].path), "column", "left out: phrase chunks such as B-NP")
            break
        levels.insert(0, column)
    for place, cells in rows:
        for level in levels:
            if not _is_tag(cells[level]):
                raise place.error(f"{cells[level]!r:.60} is not a BIO or BIOES tag, such as O or B-PER")
    return levels


def _spans(tags: Sequence[str]) -> Iterator[Span]:
    """An inside or end tag that continues nothing begins a span, as in IOB1."""
    start, label = 0, ""
    for index, tag in enumerate([*tags, "O"]):
        if tag[0] in "BSU" or tag[2:] != label or tags[index - 1][0] in "ESLU":
            if label:
                yield Span(start, index, label)
            start, label = index, tag[2:]
