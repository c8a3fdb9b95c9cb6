"""CSV and TSV as records, with lists of spans read from the JSON in their cells."""

import ast
import csv
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from .entries import Place, Record
from .separators import separator_of
from .tags import is_tag_name
from .text_file import TextFile

SUFFIXES = {".csv", ".tsv"}

QUOTED = re.compile(r'"([^"]|"")*"')

_SEPARATORS = ",;\t|"
LINES_FOR_A_HEADER = 20
_LIST_COLUMNS = {"tokens", "words", "annotations", "spans"}
_is_whole_number = re.compile(r"\s*(0|[1-9][0-9]{0,17})(\.0+)?\s*").fullmatch
_is_span_list = re.compile(r"""\s*\[\s*\{.*["']start(_offset)?["']""", re.DOTALL).match
_is_relation_list = re.compile(r'\s*\[\s*\{.*"head"', re.DOTALL).match
_is_triple_list = re.compile(r"""\s*\[\s*[\[(]\s*\d+,\s*\d+,\s*["']""").match
_STRING = re.compile(r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\"""")
_is_flat_list = re.compile(rf"\[(?:(?:{_STRING.pattern}|\d+)[\s,]*+)++\]").fullmatch


class Header(NamedTuple):
    place: Place
    separator: str
    names: list[str]
    is_padded: bool  # only if it has spaces after its separators, as a text's own leading space counts in its offsets


def recognises(file: TextFile) -> bool:
    return file.suffix in SUFFIXES or any(_header(file, name, 3) for name in ("annotation_id", "lead_time"))


def header_of(file: TextFile) -> Header:
    """Column names are put in snake case. Lines above the header, such as a title, are passed over."""
    hinted = [re.split(r"[.\[]", file.hints.text_field or "")[0].removeprefix("$"), file.hints.text_field or ""]
    wanted = [*filter(None, names_in([*hinted, *file.hints.column_names[:1]])), "annotation_id", "text", "tokens"]
    found = next(filter(None, (_header(file, name) for name in wanted)), None) or _header(file, "id", 2)
    found = found or _header(file, "sentence", 2)
    if found is None:
        missing = file.hints.text_field or "text"
        raise Place(file.path, 1).error(
            f"no header names a `{missing}` column; name the texts' column with --text-field"
        )
    return found


def read(file: TextFile) -> Iterator[tuple[Place, Record]]:
    header, separator, names, is_padded = header_of(file)
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise header.error(f"two columns are named {twice[0]!r}")

    csv.field_size_limit(max(csv.field_size_limit(), len(file.text)))
    lines = file.lines_with_ends[header.line - file.above - 1 :]
    rows = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=is_padded)
    place = header
    try:
        for cells in rows:
            if any(cell.strip() for cell in cells[len(names) :]):
                raise place.error(f"{len(cells)} cells under {len(names)} columns; quote a text that has {separator!r}")
            if any(cell.strip() for cell in cells) and names_in(cells) != names:
                yield place, {name: _value(place, name, cell) for name, cell in zip(names, cells, strict=False) if name}
            place = Place(file.path, header.line + rows.line_num)
    except csv.Error as error:
        raise place.error(f"not valid CSV ({error})") from None


def _header(file: TextFile, name: str, columns: int = 1) -> Header | None:
    """The first line that has this column."""
    for place, line in file.lines[:LINES_FOR_A_HEADER]:
        separator = separator_of([line], _SEPARATORS, lambda cells: name in names_in(cells))
        names = names_in(line.split(separator))
        if name in names and len(names) >= columns:
            return Header(place, separator, names, f"{separator} " in line)
    return None


def names_in(cells: list[str]) -> list[str]:
    return [cell.strip('\ufeff\xa0\t "').lower().replace(" ", "_") for cell in cells]


def unquoted(cell: str) -> str:
    """For a cell between tabs, where a quote may also be just a quote."""
    return cell[1:-1].replace('""', '"') if cell.startswith('"') and QUOTED.fullmatch(cell) else cell


def list_in(place: Place, name: str, cell: str) -> list[Any] | None:
    """As pandas writes lists, and as NumPy does, without commas. None if the cell holds no list."""
    try:
        if _is_triple_list(cell):
            return [list(each) for each in ast.literal_eval(cell.strip())]
        if cell == "[]" or _is_flat_list(cell):
            return [ast.literal_eval(each) for each in re.findall(rf"{_STRING.pattern}|\d+", cell)]
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        raise place.error(f"the list in column {name!r} is not valid JSON or Python") from None
    return None


def _value(place: Place, name: str, cell: str) -> Any:
    if name != "text" and (_is_span_list(cell) or cell == "[]" or (name == "relations" and _is_relation_list(cell))):
        try:
            return json.loads(cell)
        except (ValueError, RecursionError) as error:
            raise place.error(f"the spans in column {name!r} are not valid JSON ({error})") from None
    if (name in _LIST_COLUMNS or is_tag_name(name)) and (items := list_in(place, name, cell)) is not None:
        return items
    if name in ("id", "annotation_id") and (number := _is_whole_number(cell)):
        return int(number[1])
    if name == "annotation_id" and cell.strip():
        raise place.error(f"the annotation_id {cell!r:.60} is not a number")
    return cell
