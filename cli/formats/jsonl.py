"""JSON Lines: `{"text": ..., "spans": [{"start": ..., "end": ..., "label": ...}]}` on each line."""

import codecs
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from ...model.errors import PyramidError, explain
from ...model.spans import Document, Span

Record = dict[str, Any]

_BYTE_ORDER_MARKS = {codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}


class _Span(BaseModel):
    model_config = ConfigDict(strict=True)

    start: int = Field(ge=0)
    end: int
    label: str = Field(min_length=1)


class _Text(BaseModel):
    text: str


class _Labelled(_Text):
    spans: list[_Span]

    @model_validator(mode="after")
    def _spans_lie_in_the_text(self) -> Self:
        for span in self.spans:
            if span.end < span.start:
                raise ValueError(f"span {span.start}-{span.end} ends before it starts")
            if span.end > len(self.text):
                raise ValueError(f"span {span.start}-{span.end} ends past the text ({len(self.text)} characters)")
        return self


Line = TypeVar("Line", bound=_Text)


def read_documents(path: Path) -> list[Document]:
    documents = [
        Document(line.text, tuple(Span(span.start, span.end, span.label) for span in line.spans))
        for _, line in _read(path, _Labelled)
    ]
    if not documents:
        raise PyramidError(f"{path} is empty")
    return documents


def read_records(path: Path) -> list[Record]:
    """Whole lines, each known to have a `text`."""
    return [record for record, _ in _read(path, _Text)]


def format_line(record: Record, spans: Iterable[Span]) -> bytes:
    """The record with these spans in place of its own, in UTF-8."""
    found = [{"start": s.start, "end": s.end, "label": s.label, "score": round(s.score, 4)} for s in spans]
    # A lone surrogate, which UTF-8 cannot hold, goes back to the JSON escape that it came from.
    return json.dumps(record | {"spans": found}, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def _read(path: Path, kind: type[Line]) -> Iterator[tuple[Record, Line]]:
    for number, line in enumerate(_decode(path).replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1):
        line = line.lstrip("\ufeff")  # on any line, as files get joined
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            yield record, kind.model_validate(record)
        except ValidationError as error:
            raise PyramidError(f"{path}, line {number}: {explain(error)}") from None
        except (ValueError, RecursionError) as error:
            fault = f"{error.msg} at column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
            raise PyramidError(f"{path}, line {number}: not a JSON object on one line ({fault})") from None


def _decode(path: Path) -> str:
    content = path.read_bytes()
    encoding = _BYTE_ORDER_MARKS.get(content[:2], "utf-8")
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content[: error.start].count(b"\n") + 1
        raise PyramidError(f"{path}, line {line}: not {encoding.upper()}; save the file as UTF-8") from None
