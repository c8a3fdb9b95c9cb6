"""JSON Lines: `{"text": ..., "spans": [{"start": ..., "end": ..., "label": ...}]}` on each line."""

import json
import re
from collections.abc import Iterable
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from ..model.text import Span
from .entries import Entry, Record, Report
from .input_file import InputFile
from .labelstudio.read_tasks import is_region_list

_UNSAFE = re.compile(r"[\x7f-\x9f\ud800-\udfff]")


class _Span(BaseModel):
    model_config = ConfigDict(strict=True)

    start: int = Field(ge=0)
    end: int
    label: str = Field(min_length=1)
    score: float | None = None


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


def recognises(file: InputFile) -> bool:
    return "text" in file.first and "spans" in file.first and not is_region_list(file.first["spans"])


def read(file: InputFile, report: Report) -> list[Entry]:
    """Either every line has `spans`, or none has."""
    labelled = report.wants_labels and any("spans" in record for _, record in file.records)
    for place, record in file.records:
        place.parse(_Labelled if labelled else _Text, record)
    return [Entry(place, record, None if labelled else "no `spans`") for place, record in file.records]


def with_found(record: Record, spans: Iterable[Span]) -> Record:
    """The record with a model's spans in place of its own."""
    found = [{"start": s.start, "end": s.end, "label": s.label, "score": round(s.score, 4)} for s in spans]
    return record | {"spans": found}


def encode_lines(records: Iterable[Record], end: str = "\n") -> bytes:
    # What UTF-8 cannot hold, or a terminal would obey, is written as a JSON escape.
    lines = "".join(json.dumps(each, ensure_ascii=False) + end for each in records)
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", lines).encode()
