"""Vocabularies: tables of concepts as people save them, MedCAT's among them, and OBO."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from ..model.linking.vocabulary import MAX_NAMES, Concept
from .cells import SEPARATORS, first_lines, rows_under
from .entries import Place
from .phrases import LABEL_COLUMNS
from .separators import separator_of
from .table import list_in, names_in
from .text_file import TextFile

MAX_BYTES = 2**30  # more than a million names take, even with OBO's definitions
START_BYTES = 100_000  # that tell what a file is

_is_of_synonyms = re.compile(r"(synonym|alias)(e?s|\(e?s\))?_?\d*").fullmatch
_is_of_alt_ids = re.compile(r"alt[-_]id(s|\(s\))?_?\d*").fullmatch
_is_rounded = re.compile(r"\d([.,]\d+)?[Ee]\+\d\d").fullmatch  # as Excel saves a number of 12 digits or more
_is_obo = re.compile(r"(?<![^\r\n\ufeff])(format-version:|\[Term\]\s*[\r\n])").search
_OBO_LINE = re.compile(
    r"(?<![^\r\n\ufeff])[ \t]*(?:\[(\w+)\]|(id|name|(?:\w+_)?synonym|alt_id|is_obsolete):([^\r\n]*))"
)
_OBO_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"')
_OBO_REMARKS = re.compile(r"\s(!(\s.*)?|\{[\w:]+=.*\}\s*(!.*)?)$")


class _Entry(NamedTuple):
    """A row or a term. Several may have one id."""

    id: str
    names: list[str]
    alt_ids: list[str]
    is_preferred: bool = False  # then its first name is the concept's


class _Header(NamedTuple):
    line: int
    separator: str
    names: list[str]


def read_vocabulary(path: str | PathLike[str]) -> list[Concept]:
    """A concept is named by the first of its rows, or by the first that MedCAT's `name_status` marks with P."""
    path, advice = Path(path), "keep the concepts that may occur in the project's texts"
    if path.stat().st_size > MAX_BYTES:
        raise Place(path).error(f"a vocabulary may be up to 1 GB long; {advice}")
    names, alt_ids = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    preferred, count = dict[str, str](), 0
    for entry in _entries(TextFile(path)):
        new = [name for name in dict.fromkeys(entry.names) if [name] != names[entry.id][:1]]
        if (count := count + len(new)) > MAX_NAMES:
            raise Place(path).error(f"more than a million names; {advice}")
        names[entry.id] += new
        if entry.alt_ids:
            alt_ids[entry.id] += entry.alt_ids
        if entry.is_preferred:
            preferred.setdefault(entry.id, entry.names[0])
    if not names:
        raise Place(path).error("it has no concepts")
    concepts = []
    for id, listed in names.items():
        name, *synonyms = dict.fromkeys([preferred.get(id, listed[0]), *listed])
        concepts.append(Concept(id, name, tuple(synonyms), tuple(dict.fromkeys(alt_ids.get(id, ())))))
    return concepts


def is_vocabulary(path: Path) -> bool:
    """A table that has labels or texts is a glossary or a corpus, unless it has MedCAT's `cui`."""
    with path.open("rb") as file:
        content = file.read(START_BYTES)
    start = content.decode(json.detect_encoding(content), "replace")
    if not (header := _header(start)):
        return bool(_is_obo(start))
    return "cui" in header.names or {*LABEL_COLUMNS, "text"}.isdisjoint(header.names)


def _entries(file: TextFile) -> Iterator[_Entry]:
    if header := _header(file.text):
        return _rows(file, header)
    if _is_obo(file.text[:START_BYTES]):
        return _terms(file)
    raise Place(file.path, 1).error("no header names an `id` and a `name` column, and the file is not OBO")


def _header(text: str) -> _Header | None:
    """Lines above it, such as a title, are passed over."""

    def is_header(cells: list[str]) -> bool:
        return "name" in (names := names_in(cells)) and ("id" in names or "cui" in names)

    lines = first_lines(text)
    separator = separator_of(lines, "".join(SEPARATORS), is_header)
    for number, line in enumerate(lines, 1):
        if is_header(cells := line.split(separator)):
            return _Header(number, separator, names_in(cells))
    return None


def _rows(file: TextFile, header: _Header) -> Iterator[_Entry]:
    key = "cui" if "cui" in header.names else "id"
    if twice := [name for name in (key, "name") if header.names.count(name) > 1]:
        raise Place(file.path, header.line).error(f"two columns are named {twice[0]!r}")
    synonyms, alt_ids = (
        [at for at, name in enumerate(header.names) if is_of(name)] for is_of in (_is_of_synonyms, _is_of_alt_ids)
    )
    for line, cells in rows_under(file, header.separator, header.line, len(header.names)):
        row = dict(zip(header.names, cells, strict=False))
        if names_in([row[key], row["name"]]) == [key, "name"]:  # files that were joined repeat the header
            continue
        place = Place(file.path, line)
        names = _parts(place, "name", row["name"])  # MedCAT joins several here too
        if not (row[key] and names):
            raise place.error(f"the {'name' if row[key] else key} is empty")
        if _is_rounded(row[key]):
            cure = "open the original again with that column as text"
            raise place.error(f"a spreadsheet has rounded the {key} to {row[key]}; {cure}")
        names += (name for at in synonyms for name in _parts(place, header.names[at], cells[at]))
        other_ids = [id for at in alt_ids for id in _parts(place, header.names[at], cells[at])]
        yield _Entry(row[key], names, other_ids, row.get("name_status", "").upper() == "P")


def _parts(place: Place, column: str, cell: str) -> list[str]:
    """Of a list, or between bars. Names have commas and semicolons of their own, as "t(9;22)" does."""
    listed = list_in(place, column, cell)
    parts = cell.split("|") if listed is None else map(str, listed)
    return [" ".join(words) for part in parts if (words := part.split())]


def _terms(file: TextFile) -> Iterator[_Entry]:
    """Synonyms of every scope count. A term that has no name is named by its id."""
    for term in _stanzas(file.text):
        if not term["id"]:
            raise Place(file.path).error(f"the term {''.join(term['name'][:1])!r:.80} has no id")
        if "true" not in map(str.lower, term["is_obsolete"]):
            names = (term["name"] or term["id"][:1]) + term["synonym"]
            yield _Entry(term["id"][0], names, term["alt_id"], is_preferred=bool(term["name"]))


def _stanzas(text: str) -> Iterator[dict[str, list[str]]]:
    """The values of each [Term], by their tags."""
    term: dict[str, list[str]] | None = None
    for line in _OBO_LINE.finditer(text):
        kind, tag, value = line.groups("")
        if kind:
            if term is not None:
                yield term
            term = defaultdict(list) if kind.lower() == "term" else None
        elif term is not None:
            quoted = _OBO_QUOTED.search(value) if tag.endswith("synonym") else None
            if value := _unescaped(quoted[1] if quoted else _OBO_REMARKS.sub("", value)):
                term["synonym" if tag.endswith("synonym") else tag].append(value)
    if term is not None:
        yield term


def _unescaped(value: str) -> str:
    return " ".join(re.sub(r"\\(.)", lambda sign: " " if sign[1] in "nWt" else sign[1], value).split())
