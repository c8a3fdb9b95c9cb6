"""Reading a file or a pipe a part at a time, so that memory does not grow with it and no text waits for later ones.

Plain text, JSON Lines and tables in UTF-8 are cut between records, and each part goes to the reader that the whole
would have had. Anything else is one part.
"""

import codecs
import csv
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from io import BufferedIOBase
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from ..model.errors import PyramidError
from . import files, jsonl, plain_text, table
from .entries import Entry, Place, Report
from .hints import NO_HINTS, Hints
from .input_file import InputFile
from .registry import format_of
from .token_rows import SAMPLE_LINES

PART_BYTES = 2**16  # what a pipe holds
STANDARD_INPUT = Path("standard input")

_is_an_object = re.compile(rb"(\xef\xbb\xbf)?\{.*\}\s*").fullmatch
_LONGEST_CELL = 2**31 - 1


class Part(NamedTuple):
    entries: list[Entry]
    share: float | None  # of the input that has been read, if its size is known


class _Layout(NamedTuple):
    header: list[str]  # the lines that each part needs above it
    rest: Callable[[bytes, BufferedIOBase], bytes]  # reads what some lines lack of their last record


def read_file(path: Path, report: Report, hints: Hints = NO_HINTS) -> Iterator[Part]:
    """Every text of a file or a folder. It is for a `report` that wants no labels, as those need the whole file."""
    if path.is_dir() or files.listed([path], report, hints) != [path]:
        yield Part(files.read([path], report, hints), 1)
        return
    with path.open("rb") as source:
        size = path.stat().st_size if path.is_file() else 0
        for part in read_pipe(source, report, hints, path):
            yield Part(part.entries, min(1, source.tell() / size) if size else None)


def read_pipe(
    source: BufferedIOBase, report: Report, hints: Hints = NO_HINTS, path: Path = STANDARD_INPUT
) -> Iterator[Part]:
    """The same for bytes as they come. `path` names them in messages."""
    is_empty = True
    for entries in filter(None, _parts(source, path, report, hints)):
        is_empty = False
        yield Part(entries, None)
    if is_empty:
        report.count(Place(path), "file", "left out: empty")


def _parts(source: BufferedIOBase, path: Path, report: Report, hints: Hints) -> Iterator[list[Entry]]:
    start = _some_lines(source)
    while not start.removeprefix(codecs.BOM_UTF8).strip() and (more := _some_lines(source)):
        start += more
    if layout := _layout_of(head := InputFile(path, hints, start)):
        start += layout.rest("".join(head.lines_with_ends[len(layout.header) :]).encode(), source)
    first = InputFile(path, hints, start)
    if not (layout and (format_ := format_of(first, report)).read in (plain_text.read, jsonl.read)):
        whole = InputFile(path, hints, start + source.read())
        yield list(format_of(whole, report).read(whole, report))
        return
    yield list(format_.read(first, report))

    header, lines = "".join(layout.header).encode("utf-8-sig"), len(first.lines) - 1  # the mark settles the encoding
    while content := _some_lines(source):
        content += layout.rest(content, source)
        if format_.read is plain_text.read and lines < SAMPLE_LINES:  # a slow pipe gave too few to be sure
            start += content
            if (other := format_of(InputFile(path, hints, start), report)) != format_:
                raise Place(path).error(f"it began as plain text, but goes on as {other.name}; give its --format")
        part = InputFile(path, hints, header + content, lines - len(layout.header))
        part.is_json, part.is_table = first.is_json, first.is_table
        yield list(format_.read(part, report))
        lines = part.lines[-1][0].line - 1


def _some_lines(source: BufferedIOBase) -> bytes:
    """Whole lines: those that have come, or else the next."""
    content = source.read1(PART_BYTES)
    return content + source.readline() if content and not content.endswith(b"\n") else content


def _layout_of(start: InputFile) -> _Layout | None:
    """None for what cannot be cut: a binary file, UTF-16, a JSON list, or a table without a known header."""
    with suppress(PyramidError):  # reading the whole will name any fault
        if b"\0" in start.content or start.is_arrow or (start.is_json and start.text.lstrip().startswith("[")):
            return None
        if start.is_json:
            return _Layout([], _rest_of_object)
        if start.hints.format == "text" or not start.is_table:
            return _Layout([], lambda content, source: b"")
        header = table.header_of(start)
        return _Layout(start.lines_with_ends[: header.place.line], partial(_rest_of_row, header))
    return None


def _rest_of_object(content: bytes, source: BufferedIOBase) -> bytes:
    """An object may be spread over lines, so a part ends only with a line that holds a whole one."""
    lines, line = [], content.rstrip().rpartition(b"\n")[2]
    while line and not _is_an_object(line):
        lines.append(line := source.readline())
    return b"".join(lines)


def _rest_of_row(header: table.Header, content: bytes, source: BufferedIOBase) -> bytes:
    """A quoted cell may have line breaks."""
    given, taken = content.splitlines(keepends=True), list[bytes]()

    def lines() -> Iterator[str]:
        for line in chain(given, source):
            taken.append(line)
            yield line.decode("latin-1")  # only quotes and separators matter here

    csv.field_size_limit(_LONGEST_CELL)
    rows = csv.reader(lines(), delimiter=header.separator, skipinitialspace=header.is_padded)
    with suppress(csv.Error):  # the table's reader will name it
        while len(taken) < len(given):
            next(rows)
    return b"".join(taken[len(given) :])
