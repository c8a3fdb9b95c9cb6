"""Other tools' records with character offsets: doccano's, spaCy's training data, and those of the same make."""

import re
from collections.abc import Iterator
from typing import Any

from pydantic import AliasChoices, BaseModel, Field

from .entries import Entry, Place, Record, Report
from .fields import with_text
from .input_file import InputFile
from .labelstudio.read_tasks import is_region_list
from .quotes import Quote, checked_spans, is_whole_words
from .unread_labels import check_record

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


def read(file: InputFile, report: Report) -> Iterator[Entry]:
    key, *rivals = _span_keys(file)
    for rival in rivals:
        report.count_label(Place(file.path), "key", f"left out: {rival!r:.60}, as the spans under {key!r:.60} count")
    is_empty = not any(record.get(key) for _, record in file.records)
    gain = count = 0  # how many more spans would be whole words if their ends were inclusive, of how many
    for place, record in file.records:
        text_key = file.hints.text_field or _text_key(record)
        if not text_key:
            raise place.error("found no text; name its key with --text-field")
        text = with_text(place, record, text_key).get("text")
        if not isinstance(text, str):
            raise place.error("text: Input should be a valid string")
        others = {name: value for name, value in record.items() if name not in (key, text_key, "spans", "relations")}
        if is_empty:
            check_record(place, others | {"spans": []}, report)
        if record.get("relations"):
            report.count_label(place, "text", "read without its relations")
        if not report.wants_labels or record.get(key) in (None, ""):
            yield Entry(place, others | {"text": text}, f"no `{key}`")
        elif not isinstance(record[key], list):
            raise place.error(f"`{key}` is not a list of spans, as it is on other lines")
        else:
            marks = [_mark(place, each) for each in record[key]]
            if _may_count_tokens(record, text, [quote for quote, _ in marks]):
                raise place.error(f"the spans in `{key}` seem to count tokens, and must count the text's characters")
            text, spans = checked_spans(place, text, marks, report)
            for span in spans:
                as_read, longer = (is_whole_words(Quote(span.start, span.end + more, ""), text) for more in (0, 1))
                gain, count = gain + longer - as_read, count + 1
            yield Entry.labelled(place, text, spans, others)
    if 2 * gain > count:
        remark = "whose spans mostly stop one character short of a word's end: an end must be exclusive"
        report.count_label(Place(file.path), "file", remark)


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
    if not span.label or not isinstance(span.label, str):
        raise place.error(f"the label {span.label!r} is not a name; export the labels as text, not as ids")
    return Quote(span.start, span.end, span.text if isinstance(span.text, str) else ""), span.label
