"""A file's bytes, text and lines, however it was saved."""

import codecs
import json
import re
from functools import cached_property
from pathlib import Path

from . import arrow
from .entries import Place
from .hints import NO_HINTS, Hints

LINE_BREAK = re.compile(r"\r{0,2}\n|\r")  # the csv module doubles the \r on Windows
_LINE = re.compile(rf"[^\r\n]*+(?:{LINE_BREAK.pattern})|[^\r\n]+")


class TextFile:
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
    def lines(self) -> list[tuple[Place, str]]:
        lines = enumerate(LINE_BREAK.split(self.text), self.above + 1)
        return [(Place(self.path, number), line.lstrip("\ufeff")) for number, line in lines]

    @property
    def lines_with_ends(self) -> list[str]:
        return _LINE.findall(self.text)


def _decode(path: Path, content: bytes, above: int) -> str:
    encoding = json.detect_encoding(content)  # UTF-8, UTF-16 or UTF-32, with or without a byte order mark
    if content.startswith((b"PK\3\4", b"\x1f\x8b", b"\xd0\xcf\x11\xe0")):
        raise Place(path).error("an archive or a workbook cannot be read; unpack it, or save it as CSV")
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        line = above + len(LINE_BREAK.findall(error.object[: error.start].decode(encoding, "replace"))) + 1
        name = encoding.removesuffix("-sig").upper()
        raise Place(path, line).error(f"not {name}; save the file as UTF-8") from None
