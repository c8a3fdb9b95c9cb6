"""The rows of a long list, such as a glossary, one at a time and as plain cells."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

from .entries import Place
from .table import LINES_FOR_A_HEADER, unquoted
from .text_file import TextFile

SEPARATORS = {"\t": "a tab", ";": "a semicolon", "|": "a bar", ",": "a comma"}  # the rarest inside a phrase first

_QUOTED_LINE_BREAK = re.compile(r'"(?<![^\t\n]")(?:[^"\t\n]|"")*\n')


def first_lines(text: str) -> list[str]:
    return [line.rstrip("\n") for line in islice(io.StringIO(text[:100_000], newline=None), LINES_FOR_A_HEADER)]


def rows_in(file: TextFile, separator: str, skip: int = 0) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not empty, and its line. Between tabs, people also type quotes that are not CSV's."""
    lines = (line.lstrip("\ufeff") for line in islice(io.StringIO(file.text, newline=None), skip, None))
    typed = separator == "\t" and not _QUOTED_LINE_BREAK.search(file.text)
    rows = csv.reader(lines, delimiter=separator, quotechar=None if typed else '"', strict=True, skipinitialspace=True)
    line = skip + 1
    try:
        for row in rows:
            if any(cells := [unquoted(cell.strip()) if typed else cell.strip() for cell in row]):
                yield line, cells
            line = skip + rows.line_num + 1
    except csv.Error as error:
        raise Place(file.path, line).error(f"not valid CSV ({error})") from None


def rows_under(file: TextFile, separator: str, header: int, width: int) -> Iterator[tuple[int, list[str]]]:
    """The rows below the line `header`, each with a cell for every column."""
    for line, cells in rows_in(file, separator, header):
        if any(cells[width:]):
            advice = f"put quotes around a cell that has {SEPARATORS[separator]}"
            raise Place(file.path, line).error(f"{len(cells)} cells under {width} columns; {advice}")
        yield line, cells + [""] * (width - len(cells))
