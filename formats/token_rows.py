"""The lines of a file with a token on each, split into cells and told apart from headers and comments."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from enum import Enum
from itertools import pairwise
from typing import NamedTuple

from . import tags
from .entries import Place
from .separators import cells_in, separator_of
from .table import LINES_FOR_A_HEADER, QUOTED, names_in, unquoted

SAMPLE_LINES = 200

is_word_name = re.compile(r"(word|token|form|char|character|surface|orth|text)s?").fullmatch

_SEPARATORS = ";, |"  # a space also stands for a tab
_is_comment = re.compile(r"#|//|%%|;;").match
_is_metadata = re.compile(r"#+\s*\w[\w.:-]*\s*=").match
_names_a_sentence = re.compile(r"\W+(sent|id\b|text\b|new(doc|par))", re.IGNORECASE).match
_is_markup = re.compile(r"</?[^\W\d][^<>]*>").fullmatch
_is_not_a_token = re.compile(r"\d+[-.]\d+").fullmatch  # CoNLL-U's contractions and empty nodes
_CONLL_U_COLUMNS = 10
_FILLER = "-X-"  # which Label Studio writes after each word
_LINES_IN_A_CELL = 20  # so that a stray quote does not swallow the file


class Gap(Enum):
    """What stands between a row and the one before it."""

    NOTHING, COMMENT, BLANK, BOUNDARY = range(4)


class Row(NamedTuple):
    place: Place
    cells: list[str]  # up to the last that is not empty
    gap: Gap


class TokenRows(NamedTuple):
    header: list[str]  # in snake case; empty if there is none
    rows: list[Row]
    by_spaces: bool


def split(lines: Sequence[tuple[Place, str]], wanted: Sequence[str] = ()) -> TokenRows:
    """`wanted` has names that the header is known to have."""
    sample = [line for _, line in lines[:SAMPLE_LINES]]
    separator = separator_of(sample, _SEPARATORS, _has_tag, lambda cells: len(cells) > 1)
    table = [(place, cells_in(line, separator)) for place, line in _whole_rows(lines, separator)]
    if separator == " " and all(QUOTED.fullmatch(cell) for _, cells in table for cell in cells if '"' in cell):
        table = [(place, [*map(unquoted, cells)]) for place, cells in table]
    header: list[str] = []
    for index, (_, cells) in enumerate(table[:LINES_FOR_A_HEADER]):
        if _is_header(cells, wanted):
            header, table = names_in(cells), table[index + 1 :]
        if header or (_has_tag(cells) and not _is_comment(cells[0])):
            break
    rows = _rows(table, header)
    if not header and len({len([*filter(None, row.cells)]) for row in rows}) == 1 and all(r.cells[0] for r in rows):
        rows = [row._replace(cells=[*filter(None, row.cells)]) for row in rows]  # aligned with several tabs
    by_spaces = separator == " " and not any("\t" in line.strip() for _, line in lines)
    return TokenRows(header, _with_spaced_words(rows) if by_spaces else rows, by_spaces)


def _whole_rows(lines: Sequence[tuple[Place, str]], separator: str) -> Iterator[tuple[Place, str]]:
    """A quoted cell may have line breaks. But quotes on two lines that each have a tag are only words."""
    mark = re.escape("\t" if separator == " " else separator)
    has_a_broken_cell = re.compile(rf'(^|{mark}) *"([^"\n]|"")*+\n([^"]|"")*+"({mark}|$)').search
    odd = [index for index, (_, line) in enumerate(lines) if line.count('"') % 2]
    done = 0
    for first, last in pairwise(odd):
        if first < done or last - first > _LINES_IN_A_CELL:
            continue
        joined = "\n".join(line for _, line in lines[first : last + 1])
        are_rows = all(_has_tag(cells_in(lines[at][1].replace('"', "'"), separator)) for at in (first, last))
        if has_a_broken_cell(joined) and not are_rows:
            yield from lines[done:first]
            yield lines[first][0], joined
            done = last + 1
    yield from lines[done:]


def _with_spaced_words(rows: list[Row]) -> list[Row]:
    """A row whose tags stand further right than the others' has a word with a space, such as "San Torvo"."""
    if all(_FILLER in row.cells[1:] for row in rows):  # Label Studio's, whose labels may have spaces too
        return [_joined(row, 0, row.cells.index(_FILLER, 1)) for row in rows]
    widths = Counter(len(row.cells) for row in rows)
    width = min(widths, key=lambda each: (-widths[each], each))
    columns = [set(column) for column in zip(*(row.cells for row in rows if len(row.cells) == width), strict=True)]
    word = next((at for at, cells in enumerate(columns) if not all(map(tags.is_number, cells))), width)
    tagged = [(at, is_tag) for at in range(word + 1, width) if (is_tag := _kind_of_tags(columns[at]))]

    def shift_of(cells: list[str]) -> int:
        shifts = range(len(cells) - width + 1)
        return next((shift for shift in shifts if all(is_tag(cells[at + shift]) for at, is_tag in tagged)), 0)

    return [_joined(row, word, word + 1 + shift) if (shift := shift_of(row.cells)) else row for row in rows]


def _kind_of_tags(cells: set[str]) -> Callable[[str], object] | None:
    """A test that all these cells pass, if they are tags such as B-PER, or bare labels such as PER."""
    if all(map(tags.is_plainly_a_tag, cells)):
        return tags.is_plainly_a_tag
    return str.isupper if "O" in cells and all(map(str.isupper, cells)) else None


def _joined(row: Row, start: int, stop: int) -> Row:
    return row._replace(cells=[*row.cells[:start], " ".join(row.cells[start:stop]), *row.cells[stop:]])


def _has_tag(cells: list[str]) -> bool:
    return len(cells) > 1 and any(tags.parse(cell) is not None for cell in cells)


def _is_header(cells: list[str], wanted: Sequence[str]) -> bool:
    names = names_in(cells)
    if wanted:
        return set(wanted) <= set(names)
    if len(cells) < 2 or _has_tag(cells) or (_is_comment(cells[0]) and cells[0] != "#") or "=" in cells:
        return False
    return any(is_word_name(name) or name == "sentence" for name in names) and any(map(tags.is_tag_name, names))


def _rows(table: list[tuple[Place, list[str]]], header: list[str]) -> list[Row]:
    plain = [cells for _, cells in table if cells and not _is_comment(cells[0]) and cells[0] != "-DOCSTART-"]
    widths = Counter(map(len, plain))
    usual = widths.most_common(1)[0][0] if plain else 0
    widest, endings = max(widths, default=_CONLL_U_COLUMNS), {cells[-1] for cells in plain if len(cells) > 1}

    def is_token(cells: list[str]) -> bool:
        """Of a line that begins as a comment does."""
        is_tagged = any(tags.parse(cell) is not None for cell in cells[1:usual]) or cells[-1] in endings
        if len(cells) < 2 or (_is_metadata(" ".join(cells)) and tags.parse(cells[1]) is None):
            return False
        if len(cells) <= widest:
            return is_tagged or _has_tag(cells[-2:])
        return tags.parse(cells[usual - 1]) is not None and len(cells[usual - 1]) > 2  # more levels than any other

    def is_an_id(cells: list[str]) -> bool:
        is_short = len(cells) == 1 < usual or cells[0].lower().startswith(("sentence", "sent_", "doc_"))
        return is_short and len(cells) <= 3 and not _has_tag(cells) and any(map(str.isdigit, cells[-1]))

    has_ids = bool(plain) and is_an_id(plain[0])
    rows, gap = list[Row](), Gap.NOTHING
    for place, cells in table:
        if not cells:
            found = Gap.BLANK
        elif (
            cells[0] == "-DOCSTART-"
            or (header and not _has_tag(cells[::-1]) and names_in(cells) == header)
            or (has_ids and is_an_id(cells))
        ):
            found = Gap.BOUNDARY
        elif _is_comment(cells[0]) and not is_token(cells):
            found = Gap.BOUNDARY if _names_a_sentence(" ".join(cells)) else Gap.COMMENT
        elif cells[0].startswith("<") and _is_markup(" ".join(cells)):
            found = Gap.BOUNDARY
        else:
            if not (len(cells) >= _CONLL_U_COLUMNS and _is_not_a_token(cells[0]) and not _has_tag(cells[2:-1])):
                rows.append(Row(place, cells, gap if rows or gap is Gap.BOUNDARY else Gap.NOTHING))
                gap = Gap.NOTHING
            continue
        gap = max(gap, found, key=lambda each: each.value)
    return rows
