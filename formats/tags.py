"""Tags such as B-PER, one for each token: which columns hold them, and the spans that they mark."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import combinations, pairwise
from typing import NamedTuple

from ..model.text import Span
from .entries import Place, Report

BLANKS = {"", "_", "-", "*"}
NO_LABEL = "Entity"  # for a bare B or I

is_number = re.compile(r"\W*\d[\d\W_]*").fullmatch
is_tag_name = re.compile(r"(.*[_.-])?(ner?|tag|label|entit(y|ie)|level|layer|bio|iob)s?([\d_.-].*)?", re.I).fullmatch
is_plainly_a_tag = re.compile(r"O|[BIESLUM][-_]\S+").fullmatch

_PREFIXED = re.compile(r"([BIESLUM])[-_](.+)", re.IGNORECASE)
_SUFFIXED = re.compile(r"([^\W\d]\w+)[-_]([BIES])")
_STACKED = re.compile(r"[|+,;#\s]{1,3}(?=[BIESLUM]-.)|[|+](?=O\b)")
_IN_FEATURES = re.compile(r"(?:^|\|)(?:name|ner?|entity)=(O\b|[BIESLU]-[^|]+)", re.IGNORECASE)
_PHRASES = {"NP", "VP", "PP", "ADJP", "ADVP", "CONJP", "INTJ", "LST", "PRT", "SBAR", "UCP", "NC", "VC", "PC"}


class Tag(NamedTuple):
    position: str  # a letter of BIOES, BILOU or BMES
    label: str


@lru_cache(maxsize=4096)
def parse(cell: str) -> tuple[Tag, ...] | None:
    """No tag for O, several for a cell such as B-ORG|B-LOC, and None for what is not a tag."""
    if feature := _IN_FEATURES.search(cell):  # CoNLL-U's last column
        cell = feature[1]
    tags = []
    for part in _STACKED.split(cell.strip()):
        if match := _PREFIXED.fullmatch(part):
            tags.append(Tag(match[1].upper(), match[2].strip()))
        elif match := _SUFFIXED.fullmatch(part):
            tags.append(Tag(match[2], match[1]))
        elif part in ("B", "I", "E", "S", "M"):
            tags.append(Tag(part, NO_LABEL))
        elif part not in ("O", "o"):
            return None
    return tuple(tags)


class Column:
    """One cell for each token of a file."""

    def __init__(self, name: str, cells: Sequence[str]) -> None:
        self.name = name
        kinds = set(cells) - BLANKS
        if any(map(_IN_FEATURES.search, kinds)) and 2 * sum("=" in cell for cell in kinds) > len(kinds):
            cells = [cell if _IN_FEATURES.search(cell) else "O" for cell in cells]
        self.cells = cells
        self.filled = Counter(cell for cell in cells if cell not in BLANKS)

    @cached_property
    def labels(self) -> set[str]:
        return {tag.label for cell in self.filled for tag in parse(cell) or ()}

    @cached_property
    def has_tags(self) -> bool:
        return 2 * sum(count for cell, count in self.filled.items() if parse(cell) is not None) > self.filled.total()

    @cached_property
    def has_bare_labels(self) -> bool:
        """As in the IO scheme, which writes PER for both B-PER and I-PER."""
        others = [cell for cell in self.filled if parse(cell) is None]
        return bool(others) and self.labels <= {NO_LABEL} and not any(map(is_number, others))


def tag_columns(columns: Sequence[Column], place: Place, report: Report) -> list[Column]:
    """Those that hold the tags of entities, by their content."""
    found = [column for column in columns if column.has_tags]
    bare = [each for each in columns if each.has_bare_labels and 5 * each.filled["O"] >= len(each.cells)]
    if not any(column.labels - {NO_LABEL} for column in found):
        return [column for column in columns if column in found or column in bare]
    reasons = {column: reason for column in found if (reason := _not_entities(column))}
    bare = [column for column in bare if column not in found and len(column.cells) > 2]
    if bare and len(reasons) < len(found):
        doubt = f"column {bare[0].name} may hold entities too, though without B- and I-"
        raise place.error(f"{doubt}; name the words' column and the right ones with --columns")
    if not bare and len(reasons) == len(found):
        return found
    for reason in reasons.values():
        report.count_label(place, "column", f"left out: {reason}")
    return [column for column in found + bare if column not in reasons]


def _not_entities(column: Column) -> str | None:
    if column.labels and column.labels <= _PHRASES:  # as in CoNLL-2003
        return "phrase chunks such as B-NP"
    if column.labels == {NO_LABEL} and {"B", "I", "S"} & column.filled.keys():
        return "tags without labels"
    return "a model's predictions" if column.name.lower().startswith("pred") else None


def spans_of(
    levels: Sequence[Column], sentences: Sequence[range], places: Sequence[Place], named: bool = False
) -> list[set[Span]]:
    """Each sentence's spans, in tokens. `named` says that the user chose the columns, which settles any doubt."""
    tags = [_tags_in(level, places, may_be_bare=named or len(levels) == 1) for level in levels]
    if len(levels) > 1 and "" in levels[-1].cells and all(map(_is_packed, zip(*tags, strict=True))):
        tags = [[sum(cells, ()) for cells in zip(*tags, strict=True)]]  # ragged, so a span may change its column
    found = [[set(_decode(level[each.start : each.stop])) for each in sentences] for level in tags]
    for (one, ours), (other, theirs) in combinations(zip(levels, found, strict=False), 2):
        same = sum(len(first & second) for first, second in zip(ours, theirs, strict=True))
        if not named and ours != theirs and 4 * same > sum(map(len, ours)) + sum(map(len, theirs)):
            doubt = f"columns {one.name} and {other.name} mostly agree, as gold and predicted tags do"
            raise Place(places[0].path).error(f"{doubt}; name the words' column and the right ones with --columns")
    return [set().union(*each) for each in zip(*found, strict=True)]


def _is_packed(cells: Sequence[tuple[Tag, ...]]) -> bool:
    return sorted(cells, key=bool, reverse=True) == list(cells)


def _tags_in(column: Column, places: Sequence[Place], may_be_bare: bool) -> list[tuple[Tag, ...]]:
    if column.has_bare_labels and may_be_bare:
        return [() if cell in BLANKS or cell in ("O", "o") else (Tag("I", cell.strip()),) for cell in column.cells]
    for place, cell in zip(places, column.cells, strict=True):
        if cell not in BLANKS and parse(cell) is None:
            fault = f"{cell!r:.60} is not a BIO or BIOES tag, such as O or B-PER"
            cure = "write the tags' names in place of numbers" if is_number(cell) else "mend it"
            raise place.error(f"{fault}; {cure}, or name the columns of the words and the tags with --columns")
    return [parse(cell) or () for cell in column.cells]


def _decode(tokens: Iterable[tuple[Tag, ...]]) -> Iterator[Span]:
    """An inside or end tag that continues nothing begins a span, as in IOB1."""
    begun: list[tuple[int, str]] = []  # the start and label of each open span, the outermost first
    for index, tags in enumerate([*tokens, ()]):
        if not tags and not begun:
            continue
        going_on = []
        for position, label in sorted(tags, key=lambda tag: tag.position in "EL"):  # an inner span ends first
            starts = [start for start, other in begun if other == label and position not in "BSU"]
            if starts:
                begun.remove((starts[0], label))
            start = starts[0] if starts else index
            if position in "ESLU":
                yield Span(start, index + 1, label)
            else:
                going_on.append((start, label))
        yield from (Span(start, index, label) for start, label in begun)
        begun = sorted(going_on)


def continuing(column: Column) -> set[int]:
    """The rows that go on with the span of the row above. None in IOB1, where a span's first tag is an I too."""
    going_on, begun_by = set[int](), Counter[bool]()
    for index, (above, tags) in enumerate(pairwise([(), *(parse(cell) or () for cell in column.cells)])):
        for position, label in tags:
            if position in "IMEL" and any(tag.position in "BIM" and tag.label == label for tag in above):
                going_on.add(index)
            else:
                begun_by[position == "I"] += 1
    return going_on if begun_by[False] > begun_by[True] else set()
