"""JSON Lines: `{"text": ..., "spans": [{"start": ..., "end": ..., "label": ...}]}` on each line."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from ..model.errors import PyramidError
from ..model.text.spans import Document, Span
from .entries import Entry, Record, Records, Report
from .input_file import Source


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


def read(records: Records, report: Report) -> list[Entry]:
    """Either every line has `spans`, or none has."""
    labelled = report.wants_labels and any("spans" in record for _, record in records)
    for place, record in records:
        place.parse(_Labelled if labelled else _Text, record)
    return [Entry(place, record, None if labelled else "no `spans`") for place, record in records]


def read_documents(path: Path) -> list[Document]:
    """A labelled file that is known to be in this format."""
    entries = read(Source(path).records, Report())
    if not entries or entries[0].unlabelled:
        raise PyramidError(f"{path} holds no labelled JSON Lines")
    return [entry.document for entry in entries]


def with_found(record: Record, spans: Iterable[Span]) -> Record:
    """The record with a model's spans in place of its own."""
    found = [{"start": s.start, "end": s.end, "label": s.label, "score": round(s.score, 4)} for s in spans]
    return record | {"spans": found}


def encode(record: Record) -> bytes:
    # A lone surrogate, which UTF-8 cannot hold, goes back to the JSON escape that it came from.
    return json.dumps(record, ensure_ascii=False).encode(errors="backslashreplace")
