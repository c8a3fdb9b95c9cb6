"""Other tools' records with character offsets: doccano's, spaCy's training data, and those of the same make."""

import re
from collections.abc import Sequence
from typing import Any

from pydantic import AliasChoices, BaseModel, Field

from ..model.text import Detail, Span
from .details import concept_of
from .entries import Entry, Place, Record, Report
from .fields import with_text
from .input_file import InputFile
from .labelstudio.read_tasks import is_region_list
from .links import links_of
from .offsets import BY_OFFSETS, in_our_count
from .other_relations import as_name, of_doccano, relations_in
from .quotes import Quote, checked_spans, is_whole_words
from .stray_labels import check_record

_TEXT_KEYS = "text", "data", "content"  # older versions of doccano have the second
_SPAN_KEYS = "entities", "ents", "label", "labels", "annotations", "annotation", "mentions", "spans", "ner"
_STARTS = "start", "start_offset", "startOffset", "start_char", "begin"
_LABELS = "label", "type", "entity_type", "entity_group", "entity", "tag"
_is_no_entity = re.compile(r"tokens?|words|sent(ence)?s|relations").fullmatch


class _Span(BaseModel):
    start: int = Field(validation_alias=AliasChoices(*_STARTS))
    end: int = Field(validation_alias=AliasChoices("end", "end_offset", "endOffset", "end_char"))
    label: str | int = Field(validation_alias=AliasChoices(*_LABELS))
    text: Any = Field(None, validation_alias=AliasChoices("text", "word", "mention"))


def recognises(file: InputFile) -> bool:
    return bool((file.hints.text_field or _text_key(file.first)) and _span_keys(file))


def read(file: InputFile, report: Report) -> list[Entry]:
    keys = _chosen_keys(file, report)
    is_empty = not any(record.get(key) for _, record in file.records for key in keys)
    entries, marks = [], []  # the entries have no spans until the whole file has shown how it counts
    for place, record in file.records:
        text_key = file.hints.text_field or _text_key(record)
        if not text_key:
            raise place.error("found no text; name its key with --text-field")
        text = with_text(place, record, text_key).get("text")
        if not isinstance(text, str):
            raise place.error("text: Input should be a valid string")
        others = {name: value for name, value in record.items() if name not in (*keys, text_key, "spans", "relations")}
        if is_empty:
            check_record(place, others | {"spans": []}, report)
        filled = [key for key in keys if report.wants_labels and record.get(key) not in (None, "")]
        entries.append(Entry(place, others | {"text": text}, None if filled else f"no `{keys[0]}`"))
        marks.append([mark for key in filled for mark in _marks(place, record, key, text)])
    marked = [
        (entry.place, entry.record["text"], [quote for quote, _ in own])
        for entry, own in zip(entries, marks, strict=True)
    ]
    for index, (entry, quotes) in enumerate(zip(entries, in_our_count(marked, file.hints.format), strict=True)):
        if not entry.unlabelled:
            counted = [(quote, label) for quote, (_, label) in zip(quotes, marks[index], strict=True)]
            text, spans = checked_spans(entry.place, entry.record["text"], counted, BY_OFFSETS)
            details = _details(entry.place, file.records[index][1], keys, spans, report)
            entries[index] = Entry.labelled(entry.place, text, spans, entry.record, details)
    return entries


def _details(place: Place, record: Record, keys: list[str], spans: Sequence[Span], report: Report) -> list[Detail]:
    """doccano's relations, and the concepts under our key or spaCy's."""
    written = (each if isinstance(each, dict) else {} for key in keys for each in record.get(key) or ())
    pairs = list(zip(written, spans, strict=True))
    by_id = {as_name(each["id"]): span for each, span in pairs if "id" in each}
    ids = [(place, span, concept_of({"concept": each.get("kb_id")} | each) or "") for each, span in pairs]
    return [*relations_in(place, record, of_doccano, by_id, report), *links_of(ids, report)]


def _chosen_keys(file: InputFile, report: Report) -> list[str]:
    """Those that `--columns` names; else the only usual key with spans, or the only key."""
    whole, found = Place(file.path), _span_keys(file)
    if named := [key for key in file.hints.column_names[1:] if key in found]:
        return named
    gold = [key for key in found if not key.lower().startswith("pred")] or found
    key, *rivals = [key for key in gold if key in _SPAN_KEYS] or gold
    for rival in rivals if report.wants_labels else ():
        if any(record.get(rival) != record.get(key) for _, record in file.records):
            doubt = f"both {key!r:.60} and {rival!r:.60} hold spans"
            raise whole.error(f"{doubt}; name the right keys, as in --columns text,{key:.60}")
    for other in (each for each in found if each not in (key, *rivals)):
        report.count_label(whole, "key", f"left out: {other!r:.60}, as the spans under {key!r:.60} count")
    return [key]


def _marks(place: Place, record: Record, key: str, text: str) -> list[tuple[Quote, str]]:
    if not isinstance(record[key], list):
        raise place.error(f"`{key}` is not a list of spans, as it is on other lines")
    marks = [_mark(place, each) for each in record[key]]
    if _may_count_tokens(record, text, [quote for quote, _ in marks]):
        raise place.error(f"the spans in `{key}` seem to count tokens, and must count the text's characters")
    return marks


def _may_count_tokens(record: Record, text: str, quotes: list[Quote]) -> bool:
    tokens = record.get("tokens") or record.get("words") or record.get("tokenized_text")
    fit_tokens = isinstance(tokens, list) and all(quote.end <= len(tokens) and not quote.words for quote in quotes)
    return fit_tokens and " " in text and 2 * sum(not is_whole_words(quote, text) for quote in quotes) > len(quotes)


def _text_key(record: Record) -> str | None:
    return next((key for key in _TEXT_KEYS if isinstance(record.get(key), str)), None)


def _span_keys(file: InputFile) -> list[str]:
    """The keys that hold lists of spans, the likeliest first. Or a usual key, if all its lists are empty."""
    lists = [(key, value) for _, record in file.records for key, value in record.items() if isinstance(value, list)]
    if any(is_region_list(value) for _, value in lists):
        return []
    found = {key for key, value in lists if value and not _is_no_entity(key) and _is_a_span(value[0])}
    if filled := [key for key in _SPAN_KEYS if key in found] + sorted(found - {*_SPAN_KEYS}):
        return filled
    usual = [(key, value) for key, value in lists if key in _SPAN_KEYS]
    return [key for key, _ in usual[:1]] if not any(value for _, value in usual) else []


def _is_a_span(value: Any) -> bool:
    match value:
        case [int() | float(), int() | float(), str(), *_]:
            return True
        case [str(start), str(end), str(), *_]:
            return start.isdecimal() and end.isdecimal()
        case dict():
            return any(key in value for key in _STARTS) and any(key in value for key in _LABELS)
    return False


def _mark(place: Place, value: Any) -> tuple[Quote, str]:
    if isinstance(value, list):
        value = dict(zip(("start", "end", "label"), value, strict=False))
    span = place.parse(_Span, value)
    if not isinstance(span.label, str) or not span.label.strip():
        raise place.error(f"the label {span.label!r} is not a name; export the labels as text, not as ids")
    return Quote(span.start, span.end, span.text if isinstance(span.text, str) else ""), span.label.strip()
