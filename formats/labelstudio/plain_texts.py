"""Exported pages, dialogues and base64 as plain text, so that the rest of the reader sees only `<Text>` regions.

An export lacks the labeling config. So for each object tag, every setting that it may have had is tried, and the one
that gives most regions a place is taken.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

from ...backend.labelstudio.hypertext import HyperText
from ...backend.labelstudio.object_tag import ObjectTag
from ...backend.labelstudio.paragraphs import Paragraphs
from ...backend.labelstudio.results import LABEL_KINDS, POSITION, labelling, turn_range, written_labels
from ...backend.labelstudio.task_data import UnreadableTaskError, look_up
from ...backend.labelstudio.text_object import TextObject, UnmappedError
from ..entries import Record, Report
from ..fields import texts_in, unnumbered
from ..quotes import Quote
from .read_tasks import Task

Fields = dict[str, str]
_Marked = list[tuple[Task, Fields, list[Record]]]  # each task with the values of its regions on one object tag

_ENCODINGS = "base64unicode", "base64"
_TASKS_LOOKED_AT = 20  # for the fields that a tag may show
_may_be_base64 = re.compile(r"[A-Za-z0-9+/=\r\n]{4,}").fullmatch


def with_plain_texts(tasks: Sequence[Task], report: Report) -> Iterator[tuple[Task, Fields]]:
    """Each task with the texts of its fields, and with its regions placed in those."""
    tasks = [replace(task, results=[[*map(_with_todays_key, each)] for each in task.results]) for task in tasks]
    pairs, marked = [(task, dict(texts_in(task.data))) for task in tasks], defaultdict[str, _Marked](list)
    for task, fields in pairs:
        values = defaultdict(list)
        for result in (each for results in task.results for each in labelling(results) if "start" in each["value"]):
            values[_tag_of(result)].append(result["value"])
        for name, on_tag in values.items():
            marked[name].append((task, fields, on_tag))
    tags = {name: tag for name, on_tag in marked.items() if (tag := _likeliest(name, on_tag, report))}
    by_field = {unnumbered(tag.field): tag for tag in tags.values()}  # a Repeater's unmarked items are like the others
    for task, fields in pairs:
        shown: dict[str, TextObject | UnreadableTaskError] = {}
        for field in dict.fromkeys([*fields, *(field for field, _ in _turn_keys(fields))]) if tags else ():
            if tag := by_field.get(unnumbered(field)):
                try:
                    shown[field] = _open(replace(tag, listed_field=field), task, fields)
                except UnreadableTaskError as error:
                    shown[field] = error
        if faults := [each for each in shown.values() if isinstance(each, UnreadableTaskError)]:
            report.count(task.place, "task", f"left out: {faults[0]}")
            continue
        opened = {field: each for field, each in shown.items() if isinstance(each, TextObject)}
        by_tag = {name: opened.get(tag.field) for name, tag in tags.items()}
        results = [list(_placed(each, by_tag, task, report)) for each in task.results]
        others = {name: text for name, text in fields.items() if name.rpartition("[")[0] not in opened}
        yield replace(task, results=results), others | {field: each.text for field, each in opened.items()}


def _with_todays_key(result: Any) -> Any:
    """Older versions of Label Studio wrote a page's labels under another."""
    match result:
        case {"value": {"htmllabels": labels, **others}}:
            return result | {"value": {"hypertextlabels": labels} | others}
    return result


def _likeliest(name: str, marked: _Marked, report: Report) -> ObjectTag | None:
    """None for an ordinary `<Text>`. Of settings that do equally well, the first is taken."""
    values = [value for *_, on_tag in marked for value in on_tag]
    is_page = any("globalOffsets" in each or "hypertextlabels" in each or "/" in str(each["start"]) for each in values)
    kind = HyperText if is_page else Paragraphs if any(map(turn_range, values)) else TextObject
    fields = {field: text for _, each, _ in marked[:_TASKS_LOOKED_AT] for field, text in each.items()}

    def is_named_so(tag: ObjectTag) -> tuple[bool, ...]:
        indexes = re.findall(r"\[(\d+)\]", tag.field)
        return tag.field.lower() == name.lower(), re.findall(r"\d+", name) == indexes, tag.text_key == "text"

    tried, best, most = sorted(_settings(kind, name, fields), key=is_named_so, reverse=True), None, 0
    for tag in tried:
        if (placed := sum(_count_placed(tag, *each) for each in marked)) > most:
            best, most = tag, placed
        if most == len(values):
            break
    if best or kind is TextObject:
        return best
    likely = (tag for tag in tried if kind is Paragraphs or "<" in fields[tag.field])
    if (best := next(likely, None)) is None and report.wants_labels:
        what = "page" if is_page else "dialogue"
        raise marked[0][0].place.error(
            f"found no {what} that the regions fit; if it is a file, put its content in the task"
        )
    return best


def _settings(kind: type[TextObject], name: str, fields: Fields) -> Iterator[ObjectTag]:
    if kind is Paragraphs:
        for (field, key), sorts in product(_turn_keys(fields), (False, True)):
            yield ObjectTag(name, field, (), kind=kind, text_key=key, sorts_turns=sorts)
        return
    for field, text in sorted(fields.items(), key=lambda pair: "<" not in pair[1]):
        encodings = ("",) * (kind is HyperText) + _ENCODINGS * bool(_may_be_base64(text))
        for encoding, inline in product(encodings, (False, True) if kind is HyperText else (False,)):
            yield ObjectTag(name, field, (), kind=kind, encoding=encoding, inline=inline)


def _turn_keys(fields: Fields) -> list[tuple[str, str]]:
    """Each list of objects, with each key that has text in its first one. Those with more text come first."""
    longest_first = sorted(fields, key=lambda name: -len(fields[name]))
    return [(found[1], found[2]) for name in longest_first if (found := re.fullmatch(r"(.+)\[0\]\.([^.\[]+)", name))]


def _open(tag: ObjectTag, task: Task, fields: Fields) -> TextObject:
    if tag.kind is Paragraphs:  # a table holds the turns as JSON, as a file does
        turns = look_up(task.data, tag.field)
        return replace(tag, is_url=isinstance(turns, str)).open(turns)
    return tag.open(fields.get(tag.field, ""))


def _count_placed(tag: ObjectTag, task: Task, fields: Fields, values: list[Record]) -> int:
    placed = 0
    with suppress(UnreadableTaskError):
        shown = _open(tag, task, fields)
        for value in values:
            with suppress(UnmappedError):
                placed += _is_confirmed(shown, value)
    return placed


def _is_confirmed(shown: TextObject, value: Record) -> bool:
    """Whether a region's quote, or else its paths, bear out its offsets."""
    quote = Quote(*shown.locate(value), str(value.get("text") or ""))
    if isinstance(shown, HyperText):  # which has checked the quote
        by_paths = {key: each for key, each in value.items() if key != "globalOffsets"}
        return bool(quote.words) or not value["start"] or shown.locate(by_paths) == quote[:2]
    if isinstance(shown, Paragraphs) and (not quote.words or value["start"] != value["end"]):
        return True
    return bool(quote.words.strip()) and quote.fits(shown.text)


def _placed(results: list[Any], on_tag: dict[str, TextObject | None], task: Task, report: Report) -> Iterator[Any]:
    """The results as a `<Text>` would have them. Those that cannot be placed are left out."""
    for result in results:
        if not (isinstance(result, dict) and isinstance(value := result.get("value"), dict)):
            yield result
            continue
        value = {"labels" if key in LABEL_KINDS else key: each for key, each in value.items()}
        if "start" in value and _tag_of(result) in on_tag:
            try:
                if (shown := on_tag[_tag_of(result)]) is None:
                    raise UnmappedError("its task lacks the field that it is on")
                start, end = shown.locate(value)
            except UnmappedError as error:
                for _ in written_labels(value) or ():
                    report.count_label(task.place, "span", f"left out: {error}")
                continue
            typed = {"text": value["text"]} if isinstance(value.get("text"), list) else {}  # into a TextArea
            value = {key: each for key, each in value.items() if key not in POSITION}
            value |= {"start": start, "end": end, "text": shown.text[start:end]} | typed
        yield result | {"value": value}


def _tag_of(result: Record) -> str:
    return str(result.get("to_name", "text"))
