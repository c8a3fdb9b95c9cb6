"""WebAnno TSV 3, which INCEpTION exports: a sentence's text, then its tokens, with a column for each feature."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import dropwhile

from ..backend.labelstudio.utf16 import from_units
from ..model.text import Detail, Relation, Span
from .entries import Entry, Place, Report
from .input_file import InputFile
from .links import links_of
from .other_relations import NOT_ON_SPANS
from .separators import cells_in, separator_of
from .table import QUOTED, unquoted
from .token_rows import SAMPLE_LINES
from .webanno_layers import CHAINS, RELATIONS, SPANS, Columns, Feature, RelationColumns, chosen_columns

_FIRST_FEATURE = 3  # after a token's number, offsets and word
_FORMAT = re.compile(r'(^|[\r\n])"?#FORMAT=WebAnno TSV 3')
_TOKEN = re.compile(r"\d+-\d+(\.\d+)?\t(\d{1,12})-(\d{1,12})\t")
_is_token_number = re.compile(r"\d+-\d+").fullmatch
_VALUE = re.compile(r"((?:\\.|[^\\|\[])+)(?:\[(\d+)\])?")
_HEAD = re.compile(r"(\d+-\d+(?:\.\d+)?)(?:\[(\d+)_(\d+)\])?")  # its token; then its number and the tail's, or 0

_Key = tuple[int, object]  # a span's column, and its number there or else its place


@dataclass
class _Sentence:
    place: Place
    lines: list[str]
    tokens: list[tuple[Place, list[str]]] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n".join(self.lines)


def recognises(file: InputFile) -> bool:
    return bool(_FORMAT.search(file.text[:1000]))


def read(file: InputFile, report: Report) -> Iterator[Entry]:
    """An entry for each sentence. Sentences that share a span or a relation are one."""
    features, sentences = _parse(file)
    rows = [row for sentence in sentences for row in sentence.tokens]
    columns = Columns({}, [])
    if report.wants_labels:
        values = {index: _values({cells[index] for _, cells in rows}) for index in features}
        columns = chosen_columns(Place(file.path), features, values, file.hints.column_names[1:], report)
    marks, offset = _Marks(features, report), 0
    for sentence in sentences:
        for place, cells, start, end in _located(sentence):
            for column, concepts in columns.spans.items():
                marks.add(place, cells, (offset + start, offset + end), column, concepts)
        offset += len(sentence.text) + 1
    details: list[Detail] = [*links_of(((place, marks.spans[key], id_) for place, key, id_ in marks.ids), report)]
    details += [each for layer in columns.relations for row in rows for each in marks.relations(*row, layer)]
    doc = file.path.stem
    if columns.spans:
        yield from _entries(sentences, sorted(set(marks.spans.values())), details, doc)
    else:
        yield from (Entry(each.place, {"doc": doc, "text": each.text}, "no layer of entities") for each in sentences)


class _Marks:
    """The spans of a file, gathered token by token, in its joined sentences."""

    def __init__(self, features: dict[int, Feature], report: Report) -> None:
        self._features, self._report = features, report
        self.spans = dict[_Key, Span]()
        self.ids = list[tuple[Place, _Key, str]]()  # of their concepts
        self._unnumbered = dict[tuple[int, str], _Key]()  # by column and token

    def add(self, place: Place, cells: list[str], range_: tuple[int, int], column: int, concepts: int | None) -> None:
        (start, end), feature = range_, self._features[column]
        ids = {number: id_ for id_, number in _VALUE.findall(cells[concepts])} if concepts else {}
        for label, number in _VALUE.findall(cells[column]):
            if label != "_" and start == end:
                self._report.count_label(place, "span", "left out: empty")
            elif label == "*" and feature.name:
                self._report.count_label(place, "token", "read without a span that has no label")
            elif label != "_":
                key, name = (column, number or (place, label)), _label(label) or feature.layer_name
                self.spans[key] = Span(self.spans[key].start if key in self.spans else start, end, name)
                self.ids.append((place, key, _label(ids.get(number, "_"))))
                if not number:
                    self._unnumbered[column, cells[0]] = key

    def relations(self, place: Place, cells: list[str], columns: RelationColumns) -> Iterator[Relation]:
        """Those that end at a token."""
        labels = [_label(label) for label, _ in _VALUE.findall(cells[columns.label])] if columns.label else []
        for index, (token, of_head, of_tail) in enumerate(_HEAD.findall(cells[columns.heads])):
            head, tail = self._at(columns.spans, token, of_head), self._at(columns.spans, cells[0], of_tail)
            if head and tail:
                yield Relation(head, tail, labels[index] if index < len(labels) else "")
            else:
                self._report.count_label(place, "relation", NOT_ON_SPANS)

    def _at(self, column: int, token: str, number: str) -> Span | None:
        key = self._unnumbered.get((column, token)) if number in ("", "0") else (column, number)
        return self.spans.get(key) if key else None


def _values(cells: set[str]) -> set[str]:
    return {value for cell in cells for value, _ in _VALUE.findall(cell)} - {"_"}


def _label(value: str) -> str:
    return "" if value in ("_", "*") else _unescaped(value).strip()


def _entries(sentences: list[_Sentence], spans: list[Span], details: Sequence[Detail], doc: str) -> Iterator[Entry]:
    whole, start, end, first = "\n".join(each.text for each in sentences), 0, -1, 0
    starting = defaultdict[Span, list[Detail]](list)  # by their first span
    for detail in details:
        starting[min(detail.spans)].append(detail)
    waiting, inside, reach = spans[::-1], list[Span](), 0
    for index, sentence in enumerate(sentences):
        end += len(sentence.text) + 1
        while waiting and waiting[-1].start <= end:
            inside.append(span := waiting.pop())
            reach = max([reach, span.end, *(each.end for detail in starting[span] for each in detail.spans)])
        if reach <= end:
            moved = {span: Span(span.start - start, span.end - start, span.label) for span in inside}
            own = (each.on(*map(moved.__getitem__, each.spans)) for span in inside for each in starting[span])
            yield Entry.labelled(sentences[first].place, whole[start:end], moved.values(), {"doc": doc}, own)
            start, first, inside = end + 1, index + 1, []


def _parse(file: InputFile) -> tuple[dict[int, Feature], list[_Sentence]]:
    """The features by the index of their column, and the sentences."""
    features: list[Feature] = []
    sentences: list[_Sentence] = []
    is_quoted = all(QUOTED.fullmatch(cell) for _, line in file.lines for cell in line.split("\t") if '"' in cell)
    sample = [line for _, line in file.lines if not line.startswith("#")][:SAMPLE_LINES]
    separator = separator_of(sample, "\t,; ", lambda cells: _is_token_number(cells[0].strip('"')))
    for place, line in dropwhile(lambda each: "#" not in each[1], file.lines):
        if separator in ",;" and not line.startswith("#Text="):
            cells = cells_in(line, separator) or [""]
        else:
            cells = [unquoted(cell) if is_quoted else cell for cell in line.split(separator)]
        if cells[0].startswith("#") or not any(map(str.strip, cells)):
            line = separator.join(cells).rstrip(separator) if any(map(str.strip, cells)) else ""
        else:
            line = "\t".join(cells := [cell.strip(" ") for cell in cells if cell.strip(" ")])
        key, _, value = line.partition("=")
        if key in (SPANS, CHAINS, RELATIONS):
            layer, *names = value.strip().split("|")
            features += [Feature(layer, name, key) for name in names or [""]]
        elif key == "#Text":
            if not sentences or sentences[-1].tokens:
                sentences.append(_Sentence(place, []))
            sentences[-1].lines.append(_unescaped(value.rstrip(" ")))
        elif sentences and (token := _TOKEN.match(line)):
            width = _FIRST_FEATURE + len(features)
            if token[2] == token[3] and len(cells) < width:  # an empty span has no word
                cells.insert(2, "")
            if len(cells) < width:
                raise place.error(f"{len(cells)} columns, where the layers above need {width}")
            sentences[-1].tokens.append((place, cells))
        elif line.strip() and not line.startswith("#"):
            raise place.error("not a WebAnno token, which reads 1-1, its offsets and its word, below a #Text= line")
    return dict(enumerate(features, _FIRST_FEATURE)), sentences


def _located(sentence: _Sentence) -> Iterator[tuple[Place, list[str], int, int]]:
    """Each token with its range in the sentence. A part of a token, numbered as 1-2.1, follows that token."""
    text, start, end, parent = sentence.text, 0, 0, 0
    for place, cells in sentence.tokens:
        word, offset = _unescaped(cells[2]), int(cells[1].partition("-")[0])
        if "." in cells[0]:
            within = start + from_units(text[start:end], offset - parent)
            yield place, cells, within, within + len(word) * (cells[1] != f"{offset}-{offset}")
            continue
        if (start := text.find(word, end)) < 0:
            raise place.error(f"the word {word!r:.60} is not in the #Text= line above it")
        end, parent = start + len(word), offset
        yield place, cells, start, end


def _unescaped(value: str) -> str:
    controls = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}
    return re.sub(r"\\([tnrf\\\[\]|_;*-])", lambda found: controls.get(found[1], found[1]), value)
