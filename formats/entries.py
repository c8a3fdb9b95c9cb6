"""What every reader gives: lines of our JSON Lines, where they came from, and what was left out on the way."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self, TypeVar

from pydantic import BaseModel, StringConstraints, ValidationError, field_validator

from ..model.errors import PyramidError, explain
from ..model.text import Detail, Document, Span
from ..model.text.rows import as_fields
from .details import details_of, without_relations

Record = dict[str, Any]
Label = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Split = Literal["train", "dev", "test"]
M = TypeVar("M", bound=BaseModel)

LABELLED_BY, PEOPLE, MODEL = "labelled_by", "people", "model"  # a key, and its two values


class Place(NamedTuple):
    path: Path
    line: int = 0
    item: int = 0  # in a JSON list, which may be all on one line

    def __str__(self) -> str:
        return f"{self.path}" + f", line {self.line}" * bool(self.line) + f", item {self.item}" * bool(self.item)

    def error(self, cause: str) -> PyramidError:
        return PyramidError(f"{self}: {cause}")

    def parse(self, kind: type[M], value: Any) -> M:
        try:
            return kind.model_validate(value)
        except ValidationError as error:
            raise self.error(explain(error)) from None


Records = Sequence[tuple[Place, Record]]


class _Unknown(BaseModel):
    """What nobody looked for in the text."""

    unknown_labels: list[Label] = []
    unknown_details: list[Label] = []  # kinds, such as "relation: causes"

    @field_validator("*", mode="before")
    @classmethod
    def _from_a_cell(cls, value: Any) -> Any:
        return json.loads(value or "[]") if isinstance(value, str) else value or []


@dataclass(frozen=True)
class Entry:
    """One text of a file."""

    place: Place
    record: Record  # has a `text`, and `spans` if it is labelled
    unlabelled: str | None = None  # why it is not labelled; None also for a labelled text without any span

    @classmethod
    def labelled(
        cls, place: Place, text: str, spans: Iterable[Span], others: Record, details: Iterable[Detail] = ()
    ) -> Self:
        return cls.of_document(place, Document(text, tuple(spans)).with_details(details), others)

    @classmethod
    def of_document(cls, place: Place, document: Document, others: Record, scored: bool = False) -> Self:
        fields = as_fields(replace(document, spans=tuple(sorted(document.spans))), scored)
        unknown = {"unknown_labels": document.unknown, "unknown_details": document.unasked}
        fields |= {key: sorted(names) for key, names in unknown.items() if names}
        fields |= {LABELLED_BY: MODEL} if document.by_model else {}
        return cls(place, without_relations(others) | {"text": document.text} | fields)

    @classmethod
    def of_tokens(
        cls, place: Place, tokens: Sequence[str], spans: Iterable[Span], others: Record, details: Iterable[Detail] = ()
    ) -> Self:
        """The spans are given in tokens, end exclusive.

        The tokens are joined with spaces, unless `others` has a `text` that is just these tokens and white space.
        """
        text = others.get("text")
        if not (isinstance(text, str) and (ranges := _located(tokens, text))):
            starts = accumulate((len(token) + 1 for token in tokens), initial=0)
            text, ranges = " ".join(tokens), [(start, after - 1) for start, after in pairwise(starts)]

        def in_text(span: Span) -> Span:
            return Span(ranges[span.start][0], ranges[span.end - 1][1], span.label)

        moved = (each.on(*map(in_text, each.spans)) for each in details)
        return cls.labelled(place, text, map(in_text, spans), others, moved)

    @property
    def by_model(self) -> bool:
        """Whether its spans are a model's guesses, which must never pass for the truth."""
        return self.record.get(LABELLED_BY) == MODEL and not self.unlabelled

    def marked(self, by: str) -> Self:
        return replace(self, record=self.record | {LABELLED_BY: by})

    @property
    def document(self) -> Document:
        spans = tuple(Span(span["start"], span["end"], span["label"]) for span in self.record.get("spans", ()))
        details, unknown = list(details_of(self.record, spans)), self.place.parse(_Unknown, self.record)
        labels = frozenset(unknown.unknown_labels) - {span.label for span in spans}
        kinds = frozenset(unknown.unknown_details) - {detail.kind for detail in details}
        document = Document(self.record["text"], spans, labels, unasked=kinds, by_model=self.by_model)
        return document.with_details(details) if details else document


def _located(tokens: Sequence[str], text: str) -> list[tuple[int, int]]:
    """Each token's range, if the text is just these tokens and white space."""
    ranges, end = [], 0
    for token in tokens:
        start = text.find(token, end)
        if start < 0 or text[end:start].strip():
            return []
        ranges.append((start, end := start + len(token)))
    return [] if text[end:].strip() else ranges


@dataclass
class Report:
    """Counts what is left out or doubtful, over all the files of a command."""

    wants_labels: bool = True
    wants_each_annotation: bool = False  # as an entry of its own, with its `annotator`, instead of their vote
    wants_split: Split | None = None  # of a folder that has several. Without one, the user is asked to name it
    advice: list[str] = field(default_factory=list)  # what a writer has to say about its output
    _counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    _first: dict[tuple[str, str], Place] = field(default_factory=dict)

    def count(self, place: Place, thing: str, remark: str) -> None:
        self._counts[thing, remark] += 1
        self._first.setdefault((thing, remark), place)

    def count_label(self, place: Place, thing: str, remark: str) -> None:
        """For what does not matter when only the texts are wanted."""
        if self.wants_labels:
            self.count(place, thing, remark)

    @property
    def warnings(self) -> list[str]:
        return [
            f"{count} {thing}{'s' * (count > 1)} {remark} ({'first: ' * (count > 1)}{self._first[thing, remark]})"
            for (thing, remark), count in self._counts.items()
        ]
