"""WebAnno TSV 3, which INCEpTION exports: a sentence's text, then its tokens, with a column for each feature."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import dropwhile
from typing import NamedTuple

from ..backend.labelstudio.utf16 import from_units
from ..model.text import Span
from .entries import Entry, Place, Report
from .input_file import InputFile
from .separators import cells_in, separator_of
from .table import QUOTED, unquoted
from .token_rows import SAMPLE_LINES

_BUILT_IN = "de.tudarmstadt.ukp.dkpro.core."  # parts of speech, lemmas and the like
_FIRST_FEATURE = 3  # after a token's number, offsets and word
_FORMAT = re.compile(r'(^|[\r\n])"?#FORMAT=WebAnno TSV 3')
_TOKEN = re.compile(r"\d+-\d+(\.\d+)?\t(\d{1,12})-(\d{1,12})\t")
_is_token_number = re.compile(r"\d+-\d+").fullmatch
_VALUE = re.compile(r"((?:\\.|[^\\|\[])+)(?:\[(\d+)\])?")
_is_label_name = re.compile(r"value|labels?|tag|type|kind|category|class|entity(_?type)?", re.IGNORECASE).fullmatch


class _Feature(NamedTuple):
    layer: str
    name: str  # empty if the layer has no features
    is_of_spans: bool


@dataclass
class _Sentence:
    place: Place
    lines: list[str]
    tokens: list[tuple[Place, list[str]]] = field(default_factory=list)


def recognises(file: InputFile) -> bool:
    return bool(_FORMAT.search(file.text[:1000]))


def read(file: InputFile, report: Report) -> Iterator[Entry]:
    """An entry for each sentence. Sentences that share a span are one."""
    features, sentences = _parse(file)
    columns = _label_columns(file, features, sentences, report) if report.wants_labels else []
    texts: list[str] = []
    ranges: dict[tuple[int, object], Span] = {}  # by column and the span's number there, in the joined sentences
    offset = 0
    for sentence in sentences:
        texts.append(text := "\n".join(sentence.lines))
        for place, cells, start, end in _located(text, sentence):
            for column in columns:
                for label, number in _VALUE.findall(cells[column]):
                    if label != "_" and start == end:
                        report.count_label(place, "span", "left out: empty")
                    elif label == "*" and features[column].name:
                        report.count_label(place, "token", "read without a span that has no label")
                    elif label != "_":
                        name = features[column].layer.rpartition(".")[2] if label == "*" else _unescaped(label).strip()
                        key = column, number or (place, label)
                        ranges[key] = Span(ranges[key].start if key in ranges else offset + start, offset + end, name)
        offset += len(text) + 1
    yield from _entries(sentences, texts, sorted(set(ranges.values())), bool(columns), file.path.stem)


def _entries(
    sentences: list[_Sentence], texts: list[str], spans: list[Span], labelled: bool, doc: str
) -> Iterator[Entry]:
    whole, start, end, first = "\n".join(texts), 0, -1, 0
    waiting, inside = spans[::-1], list[Span]()
    for index, text in enumerate(texts):
        end += len(text) + 1
        while waiting and waiting[-1].start <= end:
            inside.append(waiting.pop())
        if all(span.end <= end for span in inside):
            place, moved = sentences[first].place, (Span(s.start - start, s.end - start, s.label) for s in inside)
            if labelled:
                yield Entry.labelled(place, whole[start:end], moved, {"doc": doc})
            else:
                yield Entry(place, {"doc": doc, "text": whole[start:end]}, "no layer of entities")
            start, first, inside = end + 1, index + 1, []


def _parse(file: InputFile) -> tuple[dict[int, _Feature], list[_Sentence]]:
    """The features by the index of their column, and the sentences."""
    features: list[_Feature] = []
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
        if key in ("#T_SP", "#T_CH", "#T_RL"):
            layer, *names = value.strip().split("|")
            features += [_Feature(layer, name, key == "#T_SP") for name in names or [""]]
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


def _label_columns(
    file: InputFile, features: dict[int, _Feature], sentences: list[_Sentence], report: Report
) -> list[int]:
    """One column for each layer of entities."""
    whole = Place(file.path)
    if wanted := file.hints.column_names[1:]:
        chosen = [index for index, each in features.items() if each.name in wanted or str(index + 1) in wanted]
        if len(chosen) < len(wanted):
            names = ", ".join(f"{index + 1} ({each.name})" for index, each in features.items())
            raise whole.error(f"--columns names the words' column, 3, and then some of these: {names:.300}")
        return chosen
    values = {index: {cells[index] for each in sentences for _, cells in each.tokens} - {"_"} for index in features}
    chosen = []
    for layer in dict.fromkeys(each.layer for each in features.values()):
        own = [index for index, each in features.items() if each.layer == layer]
        name = layer.rpartition(".")[2]
        if not features[own[0]].is_of_spans or (layer.startswith(_BUILT_IN) and name != "NamedEntity"):
            if values[own[0]]:
                report.count(whole, "layer", f"left out: {name:.60} does not mark entities")
            continue
        used = [index for index in own if any(not value.startswith("*") for value in values[index])]
        named = [index for index in own if _is_label_name(features[index].name)]
        first, *others = [index for index in named if index in used] or named[:1] or used or own[:1]
        if others:
            doubt = " or ".join(f"{index + 1} ({features[index].name})" for index in (first, *others))
            raise whole.error(f"the labels of {name} may be in column {doubt}; name them as in --columns 3,{first + 1}")
        chosen.append(first)
    return chosen


def _located(text: str, sentence: _Sentence) -> Iterator[tuple[Place, list[str], int, int]]:
    """Each token with its range in the sentence. A part of a token, numbered as 1-2.1, follows that token."""
    start = end = parent = 0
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
