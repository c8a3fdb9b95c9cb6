"""JSON Lines: `{"text": ..., "spans": [{"start": ..., "end": ..., "label": ...}]}` on each line, as Prodigy's too."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from ..model.text import Document
from ..model.text.rows import as_fields
from .details import choices_of, concept_of, ends_of, is_relation, relations_of, values_of, without_relations
from .entries import LABELLED_BY, MODEL, Entry, Label, Place, Record, Report
from .fields import with_text
from .input_file import InputFile
from .labelstudio.read_tasks import is_region_list
from .offsets import BY_OFFSETS, Marked, in_our_count
from .other_relations import with_prodigys_as_ours
from .quotes import Quote, checked_spans
from .stray_labels import check_record

_UNSAFE = re.compile(r"[\x7f-\x9f\ud800-\udfff]")


class _Span(BaseModel):
    model_config = ConfigDict(strict=True)

    start: int = Field(ge=0, strict=False)  # pandas writes 12.0
    end: int = Field(strict=False)
    label: Label
    score: float | None = None
    text: Any = None


class _Text(BaseModel):
    text: str


class _Labelled(_Text):
    spans: list[_Span]


def recognises(file: InputFile) -> bool:
    """Prodigy leaves out `spans` where there are none, so they may be missing from the first line."""
    first = next((record for _, record in file.records if "spans" in record), {})
    if not first or is_region_list(first["spans"]):
        return False
    is_ours = not isinstance(first["spans"], list) or all(
        isinstance(each, dict) and {"start", "label"} <= each.keys() for each in first["spans"][:1]
    )
    return is_ours and bool("text" in first or file.hints.text_field)


def read(file: InputFile, report: Report) -> list[Entry]:
    """Either every line has `spans`, or none has; but Prodigy's `answer` also says whether a line is labelled.

    A file that has `choices` needs no `spans`.
    """
    has_spans = report.wants_labels and any("spans" in record for _, record in file.records)
    has_choices = report.wants_labels and any(choices_of(record) for _, record in file.records)
    entries = []
    for place, written in file.records:
        record = with_text(place, written, file.hints.text_field)
        if "text" not in record:
            raise place.error(f"text: Field required; give --text-field one of {', '.join(record):.200}")
        place.parse(_Text, record)
        answer = record.get("answer") if report.wants_labels else None
        without = {key: value for key, value in record.items() if key != "spans"}
        if answer in ("reject", "ignore"):
            entries.append(Entry(place, without, f"its answer is `{answer}`"))
        elif answer and record.get("_view_id") == "ner":
            entries.append(Entry(place, without, "Prodigy asked about one span only, so others may be unmarked"))
        elif answer == "accept" and (has_spans or not {"label", "options", "accept"} & record.keys()):
            entries.append(Entry(place, record | {"spans": record.get("spans") or []}))
        elif has_spans:
            entries.append(Entry(place, record))
        else:
            check_record(place, record, report)
            entries.append(Entry(place, record | {"spans": []}) if has_choices else Entry(place, record, "no `spans`"))
    marked = [marked_in(entry) for entry in entries if not entry.unlabelled]
    ranges = iter(in_our_count(marked, file.hints.format, is_ours=True))
    entries = [entry if entry.unlabelled else _checked(entry, next(ranges), report) for entry in entries]
    if has_spans and not any(entry.record.get("spans") for entry in entries):
        for entry in (entry for entry in entries if not entry.unlabelled):
            check_record(entry.place, entry.record, report)
    return entries


def marked_in(entry: Entry) -> Marked:
    spans = entry.place.parse(_Labelled, entry.record).spans
    quotes = [Quote(span.start, span.end, span.text if isinstance(span.text, str) else "") for span in spans]
    return entry.place, entry.record["text"], quotes


def _checked(entry: Entry, quotes: Sequence[Quote], report: Report) -> Entry:
    """Each span keeps its other keys and its place in the list."""
    place, record = entry.place, entry.record
    marks = [(quote, written["label"].strip()) for quote, written in zip(quotes, record["spans"], strict=True)]
    text, spans = checked_spans(place, record["text"], marks, BY_OFFSETS)
    kept, moved = list[Record](), dict[int, int]()
    for index, (written, span) in enumerate(zip(record["spans"], spans, strict=True)):
        if values_of(written.get("attributes")) is None:
            report.count_label(place, "span", 'read without its `attributes`: write them as {"name": ["value"]}')
        if concept_of(written) is None:
            report.count_label(place, "span", "read without its `concept`: write one id, as a string")
        if written.get("answer") in ("reject", "ignore"):
            report.count_label(place, "span", f"left out: its answer is `{written['answer']}`")
        else:
            moved[index] = len(kept)
            quoted = {"text": text[span.start : span.end]} if isinstance(written.get("text"), str) else {}
            kept.append(written | {"start": span.start, "end": span.end, "label": span.label} | quoted)
    if values_of(record.get("choices")) is None:
        report.count_label(place, "text", 'read without its `choices`: write them as {"name": ["value"]}')
    relations = {"relations": list(_relations(place, record, moved, report))} if relations_of(record) else {}
    return Entry(place, record | {"text": text, "spans": kept} | relations)


def _relations(place: Place, record: Record, moved: dict[int, int], report: Report) -> Iterator[Any]:
    """`moved` has the new index of each span that is kept. A relation in an unknown form is only passed on."""
    for relation in with_prodigys_as_ours(place, record, report):
        if not is_relation(relation):
            report.count_label(place, "relation", "not read: give it `head` and `tail`, as indexes into `spans`")
            yield relation
            continue
        (head, tail), count = ends_of(relation), len(record["spans"])
        if head not in range(count) or tail not in range(count):
            raise place.error(f"a relation leads from span {head} to span {tail}, but the {count} spans count from 0")
        if head in moved and tail in moved:
            yield relation | {"head": moved[head], "tail": moved[tail]}
        else:
            report.count_label(place, "relation", "left out with its span")


def with_found(record: Record, found: Document, chooses: bool = False) -> Record:
    """The record with a model's spans and details in place of its own. A model that `chooses` may have chosen none."""
    marked = {LABELLED_BY: MODEL} if LABELLED_BY in record else {}
    return without_relations(record) | ({"choices": {}} if chooses else {}) | as_fields(found, scored=True) | marked


def encoded(records: Iterable[Record]) -> Iterator[bytes]:
    return (_as_json(each) + b"\n" for each in records)


def encode_lines(records: Iterable[Record]) -> bytes:
    return b"".join(encoded(records))


def encode_list(records: Iterable[Record]) -> Iterator[bytes]:
    """One JSON list, with a line for each record."""
    yield b"["
    for index, record in enumerate(records):
        yield (b",\n" if index else b"\n") + _as_json(record)
    yield b"\n]\n"


def _as_json(record: Record) -> bytes:
    # What UTF-8 cannot hold, or a terminal would obey, is written as a JSON escape.
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(record, ensure_ascii=False)).encode()
