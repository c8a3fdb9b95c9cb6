"""CoNLL columns, and spreadsheets like them: a token on each line, with a column of tags for each nesting level."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import accumulate, groupby, pairwise, zip_longest

import regex

from ..model.text import Span
from . import tags, token_rows
from .entries import Entry, Place, Report
from .input_file import InputFile
from .table import names_in
from .tags import Column, is_number, is_plainly_a_tag
from .token_rows import Gap, Row, is_word_name

SUFFIXES = {".conll", ".conllu", ".conllup", ".bio", ".bioes", ".bilou", ".bmes", ".iob", ".iob2", ".iobes"}

_LONG_LINE = 2000  # characters
_NAME_THEM = "name the columns of the words and the tags with --columns, such as --columns 2,3"
_has_a_list = re.compile(r"""\[\s*[\[{('"]""").search
_is_a_sequence = re.compile(r"(?=.*\bO\b)(O|[BI]-\S+)( O| [BI]-\S+)+").fullmatch  # a sentence's tags
_may_be_in_a_label = re.compile(r"(?:[^\W\d]|['’&()-])+|\d{1,2}|/").fullmatch  # unlike an id or a score
_is_sentence_name = re.compile(r"sent(ence)?s?_?(#|id|idx|index|no\.?|nr|num|number)?").fullmatch
_is_unspaced = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]").search
_NUMBERED_CHARACTER = re.compile(r"(.\D?)\d+")


def recognises(file: InputFile) -> bool:
    if file.is_json or file.suffix in SUFFIXES:
        return not file.is_json
    sample = [(place, line[:_LONG_LINE]) for place, line in file.lines[: token_rows.SAMPLE_LINES]]
    header, rows, by_spaces = token_rows.split(sample)
    if "annotation_id" in file.text[:10_000] or 2 * sum(bool(_has_a_list(line)) for _, line in sample) > len(rows):
        return False
    if header and _most(rows, lambda cell: bool(_is_a_sequence(cell))):
        return False
    if file.hints.columns:
        return True
    columns, names = _columns(rows, header), header or [name for row in rows[:1] for name in names_in(row.cells)]
    worded = [column for name, column in zip(names, columns, strict=False) if is_word_name(name)]
    if "text" in names and worded and all(_share(column, lambda cell: " " in cell) >= 0.5 for column in worded):
        return False  # a table of texts, whatever its other columns hold
    tagged = [each for each in columns if each.has_tags and (2 * each.filled.total() > len(rows) or not by_spaces)]
    is_regular = len({len(row.cells) for row in rows}) == 1
    for column in tagged:
        is_placed = is_regular or column is not columns[0]  # a line of prose may begin with "O"
        if is_placed and () in map(tags.parse, column.filled) and column.labels - {tags.NO_LABEL}:
            return not _most(rows, lambda cell: cell.count(" ") > 3)

    # What follows is weaker evidence, which prose and tables of texts may show by chance.
    if not rows:
        return bool(header) and not by_spaces and "text" not in header
    if "text" in names or _most(rows, lambda cell: " " in cell):
        return False
    if header and not by_spaces:
        return True
    if by_spaces:  # a line of prose may end in "B-cell"
        ends = [row.cells for row in rows if len(row.cells) > 1 and is_plainly_a_tag(row.cells[-1])]
        unlike_prose = any("O" in cells or len(cells) == 2 or is_plainly_a_tag(cells[-2]) for cells in ends)
        if (2 * len(ends) > len(rows) and unlike_prose) or any(row.cells[1:3] == ["-X-", "_"] for row in rows):
            return True
    elif any(all(map(is_plainly_a_tag, column.filled)) for column in tagged if column is not columns[0]):
        return True
    last = columns[-1]
    has_no_prefixes = last.has_bare_labels or last.labels == {tags.NO_LABEL}
    return is_regular and len(columns) > 1 and has_no_prefixes and 4 * last.filled["O"] >= len(rows)


def _most(rows: Sequence[Row], fits: Callable[[str], bool]) -> bool:
    return 2 * sum(any(map(fits, row.cells)) for row in rows) > len(rows)


def read(file: InputFile, report: Report) -> list[Entry]:
    chosen, whole = file.hints.column_names, Place(file.path)
    header, rows, by_spaces = token_rows.split(file.lines, names_in([name for name in chosen if not name.isdigit()]))
    if not rows:
        return []
    rows = _below_any_title(rows, report)
    if by_spaces:
        rows = _with_spaced_labels(rows, bool(chosen), report)
    columns = _columns(rows, header)
    named = [_find(name, columns, whole) for name in chosen]
    others = [column for column in columns if column not in named]
    levels = named[1:] or _levels(others, bool(named), whole, report)
    word = named[0] if named else _words([each for each in columns if each not in levels], whole)
    sentences = _sentences(rows, columns, word, levels)

    places = [row.place for row in rows]
    found: list[set[Span]] = [set() for _ in sentences]
    if levels and report.wants_labels:
        _check_widths(rows, [(columns.index(level), level) for level in levels])
        found = tags.spans_of(levels, sentences, places, named=bool(named[1:]))
    elif report.wants_labels and len(columns) > 1:
        raise whole.error(f"no column has tags such as O and B-PER; {_NAME_THEM}")
    tokens, by_character = _tokens(word)
    entries = []
    for sentence, spans in zip(sentences, found, strict=True):
        place, words = places[sentence.start], tokens[sentence.start : sentence.stop]
        entry = _of_characters(place, words, spans) if by_character else Entry.of_tokens(place, words, spans, {})
        entries.append(entry if levels else Entry(place, {"text": entry.record["text"]}, "no column of tags"))
    return entries


def _columns(rows: Sequence[Row], header: Sequence[str]) -> list[Column]:
    cells = enumerate(zip_longest(*(row.cells for row in rows), fillvalue=""))
    return [Column(header[index] if header[index:] else str(index + 1), each) for index, each in cells]


def _find(name: str, columns: list[Column], place: Place) -> Column:
    for number, column in enumerate(columns, 1):
        if names_in([name])[0] in (column.name, str(number)):
            return column
    raise place.error(f"--columns names {name!r}, but the columns are {', '.join(each.name for each in columns):.200}")


def _below_any_title(rows: list[Row], report: Report) -> list[Row]:
    """Where tags have B- and I-, the first lines that have none are a title, or a header in another language."""
    is_tagged = [any(tags.parse(cell) is not None for cell in row.cells[1:] or row.cells) for row in rows[:50]]
    first = is_tagged.index(True) if any(is_tagged) else 0
    if not 0 < first <= 3 or not all(is_tagged[first:]) or not any(tags.parse(row.cells[-1]) for row in rows):
        return rows
    for row in rows[:first]:
        report.count(row.place, "line", "left out: taken for a title or a header")
    return [rows[first]._replace(gap=Gap.NOTHING), *rows[first + 1 :]]


def _with_spaced_labels(rows: list[Row], named: bool, report: Report) -> list[Row]:
    """If nothing follows an O, the words after a tag belong to its label, as Label Studio writes "B-First name"."""
    exported = all(row.cells[1:3] == ["-X-", "_"] for row in rows)
    outside = {(row.cells.index("O", 1), len(row.cells)) for row in rows if "O" in row.cells[1:]}
    first = 3 if exported else min(outside, default=(0, 0))[0]
    if not exported and (named or not first or any(at == first != width - 1 for at, width in outside)):
        return rows
    joined = []
    for row in rows:
        cells = row.cells[: first + 1]
        for cell in row.cells[first + 1 :]:
            if (len(cell) > 2 and tags.parse(cell)) or (cell == "O" and not exported) or not tags.parse(cells[-1]):
                cells.append(cell)
            else:
                cells[-1] += f" {cell}"
        if not exported and report.wants_labels:
            _check_label_words(row, [cell for cell in row.cells[first + 1 :] if cell not in cells[first:]])
        joined.append(row._replace(cells=cells))
    return joined


def _check_label_words(row: Row, words: list[str]) -> None:
    for word in words:
        if not _may_be_in_a_label(word) or word == row.cells[0]:
            doubt = f"{word!r:.60} may be a part of the label, or a column of its own"
            raise row.place.error(f"{doubt}; {_NAME_THEM}, or put tabs between the columns")


def _levels(columns: list[Column], has_words: bool, place: Place, report: Report) -> list[Column]:
    if not has_words and all(column.has_tags for column in columns[1:] if column.filled):
        columns = columns[1:]  # the words, though they may look like tags
    return tags.tag_columns(columns, place, report) or [
        column for column in columns if column.filled and tags.is_tag_name(column.name) and "pos" not in column.name
    ]


def _words(columns: list[Column], place: Place) -> Column:
    """The column that a header names, or else the first that is not numbers or ids."""
    worded = [each for each in columns if any(each.cells) and _share(each, is_number) < 0.9]
    if not worded:
        raise place.error(f"no column has words, only numbers and tags; {_NAME_THEM}")
    if headed := sorted((each for each in worded if is_word_name(each.name)), key=lambda each: each.name == "text"):
        return headed[0]
    varied = [each for each in worded if each.filled and _repeats(each.cells) < len(each.cells) / 2] or worded
    first, *others = [each for each in varied if _share(each, re.compile(r"\d").search) < 0.9] or varied
    if _is_capitals(first) and (rivals := [each for each in others if any(map(str.islower, "".join(each.filled)))]):
        raise place.error(f"the words may be in column {first.name} or {rivals[0].name}; {_NAME_THEM}")
    return first


def _share(column: Column, fits: Callable[[str], object]) -> float:
    return sum(count for cell, count in column.filled.items() if fits(cell)) / max(column.filled.total(), 1)


def _repeats(cells: Sequence[str]) -> int:
    return sum(cell in (before, "") for before, cell in pairwise(cells))


def _is_capitals(column: Column) -> bool:
    """As parts of speech are."""
    letters = "".join(filter(str.isalpha, "".join(column.filled)))
    return letters.isascii() and letters.isupper()


def _sentences(rows: list[Row], columns: list[Column], word: Column, levels: list[Column]) -> list[range]:
    """A sentence ends at a blank line outside any span, where its id changes, or where the tokens count anew."""
    gaps = {gap: {index for index, row in enumerate(rows) if row.gap is gap} for gap in Gap}
    headed = [column for column in columns if _is_sentence_name(column.name)]
    starts: set[int] = set()
    for column in {*headed, *columns[: columns.index(word)]}:
        filled = [(index, cell) for index, cell in enumerate(column.cells) if cell]
        within = sum(column.cells[index] in (column.cells[index - 1], "") for index in gaps[Gap.NOTHING] - {0})
        runs = len([*groupby(cell for _, cell in filled)])
        is_id = 4 * within >= len(rows) and (runs == len(column.filled) or _share(column, is_number) == 1)
        if column in headed or is_id:
            only_once = 2 * len(filled) < len(rows)
            starts |= {index for (_, before), (index, cell) in pairwise(filled) if cell != before or only_once}
        elif filled and all(cell.isdecimal() for _, cell in filled):
            numbers = [(index, int(cell[:18])) for index, cell in filled]
            starts |= {index for (_, before), (index, number) in pairwise(numbers) if number <= min(before, 1)}
            if len(starts | gaps[Gap.BOUNDARY]) >= len(gaps[Gap.BLANK] - starts):  # the numbers count within a sentence
                gaps[Gap.BLANK] -= {index for (_, one), (index, other) in pairwise(numbers) if other == one + 1}
    # Where ids divide the sentences, a blank line is only an empty row.
    if not headed and 2 * len(starts & gaps[Gap.NOTHING]) <= len(starts):
        starts |= (gaps[Gap.BLANK] or gaps[Gap.COMMENT]).difference(*map(tags.continuing, levels))
    return [range(*pair) for pair in pairwise(sorted({0, *starts, *gaps[Gap.BOUNDARY], len(rows)}))]


def _check_widths(rows: list[Row], levels: list[tuple[int, Column]]) -> None:
    """A line may lack a tag only in a column that does not write O for it."""
    needed = [index for index, level in levels if 2 * level.filled["O"] > len(rows)]
    needed += [index for index, level in levels[:1] if level.filled["O"]]
    ((width, _),) = Counter(len(row.cells) for row in rows).most_common(1)
    for place, cells, _ in rows:
        if any(not cells[index:] or not cells[index] for index in needed):
            fault = f"{len(cells)} columns, where most lines have {width}"
            raise place.error(fault if 1 < len(cells) < width else "a line needs a token and a tag")


def _tokens(word: Column) -> tuple[Sequence[str], bool]:
    """The tokens, and whether they are the characters of a text that has no spaces, or lines of their own for them."""
    tokens, unspaced = word.cells, _share(word, _is_unspaced) > 1 / 3
    if unspaced and _share(word, _NUMBERED_CHARACTER.fullmatch) > 0.99:  # each with its place in its word
        tokens = [_NUMBERED_CHARACTER.sub(r"\1", token) for token in tokens]
    long = [token for token in tokens if len(token) > 1]
    return tokens, (unspaced and not any(map(_is_unspaced, long))) or (not long and "" in tokens)


def _of_characters(place: Place, tokens: Sequence[str], spans: set[Span]) -> Entry:
    """Only two words in another script keep a space between them."""
    tokens = [token or " " for token in tokens]
    spaces = [min(len(one), len(other)) > 1 for one, other in pairwise(tokens)] + [False]
    pieces = [token + " " * space for token, space in zip(tokens, spaces, strict=True)]
    starts = [0, *accumulate(map(len, pieces))]
    in_text = (Span(starts[span.start], starts[span.end] - spaces[span.end - 1], span.label) for span in spans)
    return Entry.labelled(place, "".join(pieces), in_text, {})
