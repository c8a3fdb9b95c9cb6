"""Cutting entries down to what a format can hold, and counting each loss."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from ...model.errors import PyramidError
from ...model.text import Document, Span, trim, well_formed
from ..entries import LABELLED_BY, MODEL, PEOPLE, Entry, Record, Report
from .levels import levels

Use = tuple[Entry, str, str]  # where a name is used, for what thing, and the name


def flattened(entry: Entry, report: Report) -> Entry:
    """With only its outermost spans."""
    spans = [Span(each["start"], each["end"], each["label"], each.get("score") or 0) for each in spans_of(entry)]
    outermost = {span for level in levels(spans)[:1] for span in level}
    kept: list[Record | None] = []
    for span, record in zip(spans, spans_of(entry), strict=True):
        kept.append(record if span in outermost else None)
        if span not in outermost:
            report.count(entry.place, "span", "left out by --flat: in or across another")
        outermost.discard(span)
    return _with_spans(entry, kept, report)


def fitted(entry: Entry, report: Report) -> Entry:
    """With a text that can be encoded, and spans that begin and end at a visible character."""
    if (text := well_formed(entry.record["text"])) != entry.record["text"]:
        report.count(entry.place, "text", "written with U+FFFD in place of half a character")
    kept: list[Record | None] = []
    for span in spans_of(entry):
        start, end = trim(text, span["start"], span["end"])
        kept.append(span | {"start": start, "end": end, "label": well_formed(span["label"])} if start < end else None)
        if start == end:
            report.count(entry.place, "span", "left out: blank")
        elif (start, end) != (span["start"], span["end"]):
            report.count(entry.place, "span", "trimmed of white space")
    return _with_spans(replace(entry, record=entry.record | {"text": text}), kept, report)


def label_uses(entries: Iterable[Entry]) -> Iterator[Use]:
    return ((entry, "span", span["label"]) for entry in entries for span in spans_of(entry))


def one_word(name: str) -> str:
    """For where white space separates the fields."""
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]", "_", well_formed(name))


def respelt(uses: Iterable[Use], spell: Callable[[str], str], reason: str, report: Report) -> dict[str, str]:
    """Each name as a format can hold it. Two names never become one."""
    names, meant = dict[str, str](), dict[str, str]()
    for entry, thing, label in uses:
        name = names[label] = names.get(label) or spell(label)
        if meant.setdefault(name, label) != label:
            raise PyramidError(f"the labels {meant[name]!r} and {label!r} would both be {name!r}: rename one")
        if name != label:
            report.count(entry.place, thing, f"of {label!r} written as {name!r}: {reason}")
    return names


def count_other_keys(entries: Iterable[Entry], held: Collection[str], report: Report) -> None:
    """Count the texts that have more than a format holds: their spans, who labelled them, and the keys `held`."""

    def lost(entry: Entry) -> set[str]:
        is_told = entry.record.get(LABELLED_BY) in (PEOPLE, MODEL)  # by the file's name, if not otherwise
        return _filled(entry.record) - {"text", "spans", *held, *([LABELLED_BY] if is_told else [])}

    remark = _without(map(lost, entries))
    for entry in entries:
        if keys := lost(entry):
            report.count(entry.place, "text", remark)
        for _ in _relations(entry) if "relations" in keys else ():
            report.count(entry.place, "relation", "left out: the format has none")


def count_other_span_keys(entries: Iterable[Entry], held: Collection[str], report: Report) -> None:
    known = {"start", "end", "label", *held}
    remark = _without(_filled(span) - known for entry in entries for span in spans_of(entry))
    for entry in entries:
        for span in spans_of(entry):
            if _filled(span) - known:
                report.count(entry.place, "span", remark)


def spans_of(entry: Entry) -> list[Record]:
    return [] if entry.unlabelled else entry.record.get("spans", [])


def document_of(entry: Entry) -> Document:
    """Without anything that a text which nobody labelled may have under our keys."""
    return Document(entry.record["text"]) if entry.unlabelled else entry.document


def id_key(entries: Iterable[Entry]) -> str | None:
    """`task` or `id`, if every text has it and it is one plain word."""
    return next((key for key in ("task", "id") if all(_is_an_id(entry.record.get(key)) for entry in entries)), None)


def blanked(value: str, unfit: re.Pattern[str], entry: Entry, remark: str, report: Report) -> str:
    """With a space for each character that a format cannot hold, so that no offset moves."""
    if (fit := unfit.sub(" ", well_formed(value))) != value:
        report.count(entry.place, "text", remark)
    return fit


def _is_an_id(value: object) -> bool:
    return type(value) in (str, int) and bool(re.fullmatch(r"\w[\w.:/-]*", str(value)))


def _filled(record: Record) -> set[str]:
    return {key for key, value in record.items() if value not in (None, "", [], {})}


def _without(keys: Iterable[set[str]]) -> str:
    return "written without " + ", ".join(f"`{key}`" for key in sorted(set(chain.from_iterable(keys))))


def _relations(entry: Entry) -> list[Record]:
    found = entry.record.get("relations")
    return found if isinstance(found, list) and all(isinstance(each, dict) for each in found) else []


def _with_spans(entry: Entry, spans: Sequence[Record | None], report: Report) -> Entry:
    """`spans` has None for each one to drop. Relations name spans by their index, so they are renumbered."""
    if entry.unlabelled:
        return entry
    kept = [index for index, span in enumerate(spans) if span]
    changes: Record = {"spans": [spans[index] for index in kept]}
    if len(kept) < len(spans) and _relations(entry):
        moved, changes["relations"] = {old: new for new, old in enumerate(kept)}, []
        for relation in _relations(entry):
            match relation:
                case {"head": int(head), "tail": int(tail)} if head in moved and tail in moved:
                    changes["relations"].append(relation | {"head": moved[head], "tail": moved[tail]})
                case _:
                    report.count(entry.place, "relation", "left out with its span")
    return replace(entry, record=entry.record | changes)
