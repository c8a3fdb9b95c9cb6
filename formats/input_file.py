"""A file's records: the objects of JSON, or the rows of a table."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from . import arrow, table
from .entries import Place, Record, Records
from .text_file import LINE_BREAK, TextFile

JSON_SUFFIXES = {".json", ".jsonl", ".ndjson", ".jsonlines"}

_JSON_FORMATS = {"json", "jsonl", "doccano", "prodigy", "pyramid", "spert", "gliner", "dygie"}
_JSON_START = re.compile(r'[\s\ufeff]*(\[\s*)?\{\s*"')
_CONTENT = re.compile(r"[^\s\ufeff]")  # a byte order mark may be on any line, as files get joined
_decode_json = json.JSONDecoder().raw_decode


class InputFile(TextFile):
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
    def records(self) -> Records:
        """The rows of a table, or the objects of a JSON file, whether in a list or one after another."""
        if self.is_arrow:
            return list(arrow.read(self.path, self.content))
        if not self.is_json:
            return list(table.read(self)) if self.is_table else []
        records = list(_json_values(self.path, LINE_BREAK.sub("\n", self.text), self.above))
        for place, record in records:
            if not isinstance(record, dict):
                raise place.error("Input should be an object")
        return records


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
