"""A file's bytes, text, lines and records, however it was saved."""

import codecs
import json
import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from . import arrow, table
from .entries import Place, Record, Records
from .hints import NO_HINTS, Hints

JSON_SUFFIXES = {".json", ".jsonl", ".ndjson", ".jsonlines"}

_JSON_FORMATS = {"json", "jsonl", "doccano", "prodigy", "pyramid", "dygie"}
_LINE_BREAK = re.compile(r"\r{0,2}\n|\r")  # the csv module doubles the \r on Windows
_LINE = re.compile(rf"[^\r\n]*+(?:{_LINE_BREAK.pattern})|[^\r\n]+")
_JSON_START = re.compile(r'[\s\ufeff]*(\[\s*)?\{\s*"')
_CONTENT = re.compile(r"[^\s\ufeff]")  # a byte order mark may be on any line, as files get joined
_decode_json = json.JSONDecoder().raw_decode


class InputFile:
    def __init__(self, path: Path, hints: Hints = NO_HINTS, content: bytes | None = None, above: int = 0) -> None:
        """A part of a file is given as its `content`, and the number of lines `above` it."""
        self.path, self.above = path, above
        self.hints = hints._replace(format=hints.format and hints.format.strip().lower())
        self.suffix = path.suffix.lower()
        self.content = path.read_bytes() if content is None else content
        self.had_bom = self.content.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        self.is_arrow = self.hints.format == "parquet" or arrow.recognises(path, self.content)

    @cached_property
    def text(self) -> str:
        return "" if self.is_arrow else _decode(self.path, self.content, self.above)

    @cached_property
    def is_json(self) -> bool:
        """Parquet and Arrow count, as their rows are the same objects."""
        if self.hints.format in ("csv", "tsv"):
            return False
        is_named = self.suffix in JSON_SUFFIXES or self.hints.format in _JSON_FORMATS
        return is_named or bool(_JSON_START.match(self.text)) or not self.text.strip()

    @cached_property
    def is_table(self) -> bool:
        return not self.is_json and (self.hints.format is not None or table.recognises(self))

    @property
    def first(self) -> Record:
        return self.records[0][1] if self.records else {}

    @cached_property
    def lines(self) -> list[tuple[Place, str]]:
        lines = enumerate(_LINE_BREAK.split(self.text), self.above + 1)
        return [(Place(self.path, number), line.lstrip("\ufeff")) for number, line in lines]

    @property
    def lines_with_ends(self) -> list[str]:
        return _LINE.findall(self.text)

    @cached_property
    def records(self) -> Records:
        """The rows of a table, or the objects of a JSON file, whether in a list or one after another."""
        if self.is_arrow:
            return list(arrow.read(self.path, self.content))
        if not self.is_json:
            return list(table.read(self)) if self.is_table else []
        records = list(_json_values(self.path, _LINE_BREAK.sub("\n", self.text), self.above))
        for place, record in records:
            if not isinstance(record, dict):
                raise place.error("Input should be an object")
        return records


def _decode(path: Path, content: bytes, above: int) -> str:
    encoding = json.detect_encoding(content)  # UTF-8, UTF-16 or UTF-32, with or without a byte order mark
    if content.startswith((b"PK\3\4", b"\x1f\x8b", b"\xd0\xcf\x11\xe0")):
        raise Place(path).error("an archive or a workbook cannot be read; unpack it, or save it as CSV")
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        line = above + len(_LINE_BREAK.findall(error.object[: error.start].decode(encoding, "replace"))) + 1
        name = encoding.removesuffix("-sig").upper()
        raise Place(path, line).error(f"not {name}; save the file as UTF-8") from None


def _json_values(path: Path, text: str, above: int) -> Iterator[tuple[Place, Any]]:
    breaks = [match.start() for match in re.finditer("\n", text)]

    def place(position: int, item: int = 0) -> Place:
        return Place(path, above + bisect_left(breaks, position) + 1, item)

    end = 0
    while content := _CONTENT.search(text, end):
        start = content.start()
        try:
            value, end = _decode_json(text, start)
        except json.JSONDecodeError as error:
            fault = f"{error.msg.removesuffix(' at')} at line {above + error.lineno}, column {error.colno}"
            if text[start] == "[":
                raise place(error.pos).error(f"not valid JSON ({fault})") from None
            raise place(start).error(f"not a JSON object ({fault})") from None
        except (ValueError, RecursionError) as error:
            raise place(start).error(f"not a JSON object ({error})") from None
        if isinstance(value, list) and all(isinstance(each, dict) for each in value):
            for item, each in enumerate(value, 1):
                start = text.index("{", start)
                yield place(start, item), each
                _, start = _decode_json(text, start)
        elif _is_pair(value):
            yield place(start), value[1] | {"text": value[0]}
        elif isinstance(value, list) and all(map(_is_pair, value)):
            yield from ((Place(path, item=item), each[1] | {"text": each[0]}) for item, each in enumerate(value, 1))
        else:
            yield place(start), value


def _is_pair(value: Any) -> bool:
    """A text and its annotations, as in the training data of spaCy 2."""
    return isinstance(value, list) and [*map(type, value)] == [str, dict]
