"""Texts and spans from Label Studio's tasks. An export lacks the labeling config, so the regions point out the text."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Annotated, NamedTuple

from pydantic import BaseModel, Field, ValidationError

from ...backend.labelstudio.files import looks_like_path
from ...model.learning.vote import merge
from ...model.text import Document, Span
from ..entries import Entry, Record, Records, Report
from ..input_file import InputFile
from ..quotes import Quote, as_labelled
from .read_tasks import Task


class _Value(BaseModel):
    start: int
    end: int
    labels: list[Annotated[str, Field(min_length=1)]] = Field(min_length=1)


class _Region(NamedTuple):
    tag: str  # regions with the same tag lie on the same field of the data
    quote: Quote
    labels: list[str]
    voter: int  # which of the task's annotations it is in


def read(shape: Callable[[Records, Report], Iterable[Task]], file: InputFile, report: Report) -> list[Entry]:
    """An entry for each labelled field of each task. `shape` is the function of `read_tasks` that fits the file."""
    tasks = [(task, dict(_fields(task.data)), list(_regions(task, report))) for task in shape(file.records, report)]
    fitting: dict[str, Counter[str]] = defaultdict(Counter)
    for _, fields, regions in tasks:
        for tag, quote, *_ in regions:
            fitting[tag].update(name for name, text in fields.items() if _confirms(quote, text))

    # Quotes that fit no field show that the text is missing, and then a lone field is not it.
    quoted = any(region.quote.words for *_, regions in tasks for region in regions)
    lone = not quoted and len({name for _, fields, _ in tasks for name in fields}) == 1

    entries, only_paths = [], bool(tasks)
    for task, fields, regions in tasks:
        grouped = _by_field(task, fields, regions, fitting, lone)
        others = {} if task.id is None else {"id": task.id}
        others |= {key: value for key, value in task.data.items() if key not in (*grouped, "spans")} | task.about
        for name, on_field in grouped.items():
            is_path = _is_path(fields[name], on_field)
            only_paths &= is_path
            if is_path and on_field:
                report.count(task.place, "task", "left out: a path or URL in place of the text")
            else:
                entries.append(_entry(task, fields[name], on_field, others, report))
    if only_paths:
        raise tasks[0][0].place.error(
            'the tasks hold only paths or URLs (valueType="url"), not the texts; put the text of each file in its place'
        )
    return entries


def _fields(data: Record, prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in data.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{name}.")
        elif type(value) in (str, int):
            yield prefix + name, str(value)


def _regions(task: Task, report: Report) -> Iterator[_Region]:
    for voter, result in ((voter, each) for voter, results in enumerate(task.results) for each in results):
        match result:
            case {"value": {"startOffset": _, "start": str()}}:
                if report.wants_labels:
                    raise task.place.error("spans on HyperText or Paragraphs are not supported; label a Text tag")
            case {"value": {"labels": _} as written} | {"type": "labels", "value": written}:
                try:
                    value = _Value.model_validate(written)
                except ValidationError:
                    report.count_label(task.place, "span", "left out: without offsets or labels")
                    continue
                quote = Quote(value.start, value.end, str(written.get("text") or ""))
                yield _Region(str(result.get("to_name", "text")), quote, value.labels, voter)
            case _:
                report.count_label(task.place, "result", "left out: not from a Labels tag")


def _by_field(
    task: Task, fields: dict[str, str], regions: list[_Region], fitting: dict[str, Counter[str]], lone: bool
) -> dict[str, list[_Region]]:
    """Each tag's field is the one that its quotes fit, else the one with its name, `text`, a path, or the only one."""

    def evidence(tag: str, name: str) -> tuple[int, ...]:
        if fits := fitting.get(tag):
            return fits[name], name.lower() == "text"
        path = bool(fitting and looks_like_path(fields[name]))
        return name.lower() == tag.lower(), name.lower() == "text", path, lone

    grouped: dict[str, list[_Region]] = {}
    for tag in fitting or ["text"]:
        of_tag = [region for region in regions if region.tag == tag]
        if ranked := [(found, name) for name in fields if any(found := evidence(tag, name))]:
            grouped.setdefault(max(ranked, key=lambda pair: pair[0])[1], []).extend(of_tag)
        elif of_tag:
            grouped = {}
            break
    if not grouped:
        raise task.place.error(f"found no text among the task's fields {list(fields)}; put it in one named 'text'")
    return grouped


def _confirms(quote: Quote, text: str) -> bool:
    return bool(quote.words.strip()) and quote.fits(as_labelled(text, [quote]))


def _is_path(text: str, regions: list[_Region]) -> bool:
    """A text that only looks like a path has regions that quote it."""
    return bool(looks_like_path(text)) and not any(_confirms(region.quote, text) for region in regions)


def _entry(task: Task, text: str, regions: list[_Region], others: Record, report: Report) -> Entry:
    if task.unlabelled:
        return Entry(task.place, others | {"text": text}, task.unlabelled)
    text = as_labelled(text, [region.quote for region in regions if region.quote.words])
    spans: list[list[Span]] = [[] for _ in task.results]
    for _, quote, labels, voter in regions:
        if not 0 <= quote.start <= quote.end <= len(text):
            report.count_label(task.place, "span", "left out: past the end of the text or otherwise outside it")
            continue
        if quote.words and not quote.fits(text):
            report.count_label(task.place, "span", "read by offsets, though the quoted text differs")
        spans[voter] += [Span(quote.start, quote.end, label) for label in labels]
    return Entry.labelled(task.place, text, merge([Document(text, tuple(each)) for each in spans]).spans, others)
