"""Texts and spans from Label Studio's tasks. An export lacks the labeling config, so the regions point out the text."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from pydantic import BaseModel, Field, ValidationError

from ...backend.labelstudio.details import choices_in, first_of_each
from ...backend.labelstudio.files import looks_like_path
from ...backend.labelstudio.other_results import OtherResult, object_of, placed
from ...model.errors import PyramidError
from ...model.learning.rates import estimate
from ...model.learning.vote import Ballot, Poll, merge
from ...model.linking.typed_names import ids_by_name, typed_on, with_ids
from ...model.text import Document, Span
from ..entries import Entry, Label, Record, Records, Report
from ..fields import named, unnumbered
from ..input_file import InputFile
from ..quotes import Quote, as_labelled
from .other_results import OTHER_RESULTS, with_other_results
from .plain_texts import with_plain_texts
from .read_details import details_on, without_details
from .read_tasks import Task


class _Value(BaseModel):
    start: int
    end: int
    labels: list[Label] = Field(min_length=1)


class _Paths(BaseModel):
    taxonomy: list[list[str]]


class _Region(NamedTuple):
    tag: str  # regions with the same tag lie on the same field of the data
    quote: Quote
    labels: list[str]
    voter: int  # which of the task's annotations it is in
    id: Any = None


class _Text(NamedTuple):
    task: Task
    text: str
    ballots: list[Ballot]
    others: Record  # its other keys
    other_results: list[OtherResult]


def read(shape: Callable[[Records, Report], Iterable[Task]], file: InputFile, report: Report) -> list[Entry]:
    """An entry for each labelled field of each task. `shape` is the function of `read_tasks` that fits the file."""
    plain_texts = with_plain_texts(list(shape(file.records, report)), report)
    tasks = [(task, fields, list(_regions(task, report))) for task, fields in plain_texts]
    chosen = {object_of(each) for task, *_ in tasks for results in task.results for each, _ in choices_in(results)}
    fitting: dict[str, Counter[str]] = defaultdict(Counter)
    for _, fields, regions in tasks:
        for tag, quote, *_ in regions:
            fitting[tag].update(name for name, text in fields.items() if _confirms(quote, text))
    unconfirmed = {tag for tag, fits in fitting.items() if not fits}
    for _, fields, regions in tasks:
        for tag, quote, *_ in (region for region in regions if region.tag in unconfirmed):
            fitting[tag].update(name for name, text in fields.items() if quote.overlaps(text))

    # Quotes that fit no field show that the text is missing, and then a lone field is not it.
    quoted = any(region.quote.words for *_, regions in tasks for region in regions)
    names = {name for _, fields, _ in tasks for name in fields}
    plain = {name for name in names if "[" not in name}
    lone = plain if len(plain) == 1 and not quoted else set()
    turn_of = {tag: name for tag, fits in fitting.items() if (name := _turn_shown_by(tag, fits, names))}
    repeated = {*map(unnumbered, turn_of.values())}

    texts, only_paths = list[_Text](), bool(tasks)
    for task, fields, regions in tasks:
        if wanted := file.hints.text_field:
            grouped = _on_named_field(task, named(wanted, fields, task.place), regions, fitting, report)
        else:
            turns = {name: list[_Region]() for name in fields if unnumbered(name) in repeated}  # marked or not
            grouped = turns | _by_field(task, fields, regions, fitting, lone, turn_of)
            grouped = grouped or {name: [] for name in fields if name in chosen}
        if not grouped:
            raise _no_text(task, fields)
        others = {} if task.id is None else {"id": task.id}
        others |= {key: value for key, value in task.data.items() if key not in (*grouped, "spans")} | task.about
        fields_of = {tag: tag for tag in grouped} | {each.tag: name for name, own in grouped.items() for each in own}
        fields_of |= {
            tag: max(fits, key=fits.__getitem__) for tag, fits in fitting.items() if tag not in fields_of and fits
        }
        for name, on_field in grouped.items():
            is_path = _is_path(fields[name], on_field)
            only_paths &= is_path
            if is_path and on_field:
                report.count(task.place, "task", "left out: a path or URL in place of the text")
            else:
                own = replace(task, results=[_about(name, each, fields_of, [*grouped]) for each in task.results])
                texts.append(_text(own, fields[name], on_field, others, report))
    if only_paths:
        raise tasks[0][0].place.error(
            'the tasks hold only paths or URLs (valueType="url"), not the texts; put the text of each file in its place'
        )
    if ids := ids_by_name(typed_on(each.document for text in texts for each in text.ballots)):
        for text in texts:
            text.ballots[:] = (each._replace(document=with_ids(each.document, ids)) for each in text.ballots)
    rates = estimate(Poll(ballots) for _, _, ballots, *_ in texts if ballots[1:])
    return [
        Entry(task.place, others | {"text": text}, task.unlabelled)
        if task.unlabelled
        else with_other_results(Entry.of_document(task.place, merge(ballots, rates), others), other_results)
        for task, text, ballots, others, other_results in texts
    ]


def _about(field: str, results: list[Any], fields_of: dict[str, str], read: list[str]) -> list[Any]:
    """Less the choices and other results of a task's other texts. Those of no text that is `read` go with the first."""

    def is_its(result: Any) -> bool:
        own = fields_of.get(object_of(result))
        return (own if own in read else read[0]) == field

    loose = {id(each) for each in _others(results)} | {id(each) for each, _ in choices_in(results)}
    return [each for each in results if id(each) not in loose or is_its(each)]


def _others(results: list[Any]) -> list[Any]:
    """Those that are no span and no detail."""

    def is_a_span(result: Any) -> bool:
        match result:
            case {"value": {"labels": _}} | {"type": "labels", "value": _}:
                return True
        return _is_a_taxonomy_span(result, results)

    return [each for each in without_details(results) if not is_a_span(each)]


def _regions(task: Task, report: Report) -> Iterator[_Region]:
    for voter, result in (
        (voter, each) for voter, results in enumerate(task.results) for each in without_details(results)
    ):
        if _is_a_taxonomy_span(result, task.results[voter]):
            paths = task.place.parse(_Paths, result["value"]).taxonomy
            result = result | {"value": result["value"] | {"labels": [" / ".join(path) for path in paths]}}
        match result:
            case {"type": "labels", "value": {"taxonomy": _} as written} if "labels" not in written:  # in a table
                report.count_label(task.place, "result", "left out: not from a Labels tag")
            case {"value": {"labels": _} as written} | {"type": "labels", "value": written}:
                try:
                    value = _Value.model_validate(written)
                except ValidationError:
                    report.count_label(task.place, "span", "left out: without offsets or labels")
                    continue
                quote = Quote(value.start, value.end, str(written.get("text") or ""))
                yield _Region(str(result.get("to_name", "text")), quote, value.labels, voter, result.get("id"))


def _is_a_taxonomy_span(result: Any, results: list[Any]) -> bool:
    """On a region that a Labels tag has marked, a taxonomy only describes it. Tables lack the regions' ids."""
    match result:
        case {"value": {"taxonomy": _, "start": start, "end": end}}:
            values = (
                each.get("value") for each in results if isinstance(each, dict) and each.get("id") == result.get("id")
            )
            marked = (each for each in values if isinstance(each, dict) and each.get("labels"))
            return not any((each.get("start"), each.get("end")) == (start, end) for each in marked)
    return False


def _by_field(
    task: Task,
    fields: dict[str, str],
    regions: list[_Region],
    fitting: dict[str, Counter[str]],
    lone: set[str],
    turn_of: dict[str, str],
) -> dict[str, list[_Region]]:
    """Each tag's field is the one that its quotes fit, else the one with its name, `text`, a path, or the only one."""

    def evidence(tag: str, name: str) -> tuple[int, ...]:
        if tag in turn_of:
            return (name == turn_of[tag],)
        if fits := fitting.get(tag):
            return fits[name], name.lower() == "text"
        path = bool(fitting and looks_like_path(fields[name]))
        return name.lower() == tag.lower(), name.lower() == "text", path, name in lone

    grouped: dict[str, list[_Region]] = {}
    for tag in fitting or ["text"]:
        of_tag = [region for region in regions if region.tag == tag]
        if ranked := [(found, name) for name in fields if any(found := evidence(tag, name))]:
            grouped.setdefault(max(ranked, key=lambda pair: pair[0])[1], []).extend(of_tag)
        elif of_tag:
            raise _no_text(task, fields)
    return grouped


def _no_text(task: Task, fields: dict[str, str]) -> PyramidError:
    return task.place.error(f"found no text among the task's fields {list(fields)!s:.300}; name it with --text-field")


def _on_named_field(
    task: Task, name: str, regions: list[_Region], fitting: dict[str, Counter[str]], report: Report
) -> dict[str, list[_Region]]:
    """For `--text-field`: the regions of every tag, unless its quotes point to another field."""
    kept = [region for region in regions if fitting[region.tag][name] == max(fitting[region.tag].values(), default=0)]
    for _ in regions[len(kept) :]:
        report.count_label(task.place, "span", "left out: on another field than --text-field")
    return {name: kept}


def _turn_shown_by(tag: str, fits: Counter[str], names: set[str]) -> str | None:
    """A Repeater numbers its tags as it does their fields: `t_2` shows `turns[2].text`."""
    ranked = []
    for name in fits or names:
        indexes, is_text = re.findall(r"\[(\d+)\]", name), name.lower().endswith((".text", "]"))
        if indexes and re.findall(r"\d+", tag)[-len(indexes) :] == indexes and (fits or is_text):
            ranked.append((fits[name], is_text, name))
    return max(ranked)[2] if ranked else None


def _confirms(quote: Quote, text: str) -> bool:
    if not quote.words.strip():
        return False
    text, (quote,) = as_labelled(text, [quote])
    return quote.fits(text)


def _is_path(text: str, regions: list[_Region]) -> bool:
    """A text that only looks like a path has regions that quote it."""
    return bool(looks_like_path(text)) and not any(_confirms(region.quote, text) for region in regions)


def _text(task: Task, text: str, regions: list[_Region], others: Record, report: Report) -> _Text:
    if task.unlabelled:
        return _Text(task, text, [], others, [])
    text, quotes = as_labelled(text, [region.quote for region in regions])
    spans: list[list[tuple[Any, Span]]] = [[] for _ in task.results]  # each after its region's id
    for quote, (_, _, labels, voter, id_) in zip(quotes, regions, strict=True):
        if not 0 <= quote.start <= quote.end <= len(text):
            report.count_label(task.place, "span", "left out: past the end of the text or otherwise outside it")
        elif quote.words.strip() and not (quote.resembles(text) or quote.overlaps(text)):
            report.count_label(task.place, "span", "left out: the text has other words at its position than it quotes")
        else:
            spans[voter] += [(id_, Span(quote.start, quote.end, label)) for label in labels]
    annotations = [
        Document(text, tuple(span for _, span in marked)).with_details(details_on(marked, results, task.place, report))
        for marked, results in zip(spans, task.results, strict=True)
    ]
    loose = [(_others(results), first_of_each(marked)) for marked, results in zip(spans, task.results, strict=True)]
    shown_by = {region.tag for region in regions} or {object_of(each) for own, _ in loose for each in own}
    other_results = [each for own, by_id in loose for each in placed(own, by_id, shown_by)]
    ours = {"choices"} if any(each.choices for each in annotations) else set[str]()
    others = {f"original_{key}" if key in (*ours, OTHER_RESULTS) else key: value for key, value in others.items()}
    return _Text(task, text, [*map(Ballot, task.voters or [""], annotations)], others, other_results)
