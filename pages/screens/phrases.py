"""Searching for a phrase, and deciding it everywhere after a preview."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from flask import request

from ...backend.labelstudio.client import LabelStudio
from ...backend.projects import decisions, downloads, searching
from ...backend.projects.curation import evidence_of
from ...backend.projects.searching import Page, Sought, first_of
from ...backend.projects.tasks import annotate
from ...backend.store import queries
from ...backend.store.decisions import phrase_rules
from ...model.errors import PyramidError
from ...model.text import Document, trimmed_spans
from .. import drawing
from ..visit import Screen, Values, Visit, number
from .queue import Position

_ANNOTATED, _OPEN, _PREVIEWED = 20, 10, 50  # tasks on a page
_SECONDS = 3  # after which a search shows what it has, and offers to go on
_IN_A_TEXT = 10  # occurrences that are shown
_MARGIN = 60  # characters on either side of one
_LONGEST_READ = 20_000  # characters of an open task, as the model would need more than a few seconds


class _Unread(Document):
    """An open text that the model has not read."""


class Occurrence(NamedTuple):
    task: int
    drawn: drawing.Excerpt
    labels: list[str] | None  # on exactly its words; None if the text is too long for the model to read now
    others: int  # in the same text, after the last that is shown


def show(visit: Visit) -> Values:
    typed, choice = request.args.get("q", ""), request.args.get("as", "")
    values = {"typed": typed, "choice": choice, "labels": visit.schema.labels, "position": Position.asked()}
    if not typed.strip():
        return values | _worth_deciding(visit)
    try:
        sought = Sought(typed)
        return (
            values | {"phrase": sought.phrase} | (_preview(visit, sought, choice) if choice else _found(visit, sought))
        )
    except PyramidError as error:
        return values | {"refusal": str(error)}


def _found(visit: Visit, sought: Sought) -> Values:
    """`only` asks for more of one list, from the task `after` on."""
    only, after, values = request.args.get("only"), number("after", -1), Values()
    if only != "open":
        with visit.database.read() as session:
            page = first_of(searching.in_annotated(session, visit.project, sought, after), _ANNOTATED, _SECONDS)
        evidence = evidence_of(visit.project)
        values["annotated"] = _listed(
            sought, Page([(task, text.merged(evidence)) for task, text in page.found], page.last)
        )
    if only != "annotated" and visit.settings.label_studio:
        try:
            with LabelStudio(*visit.settings.label_studio) as studio:
                values["open"] = _listed(sought, first_of(_in_open(visit, studio, sought, after), _OPEN, _SECONDS))
        except PyramidError as error:
            values["open_trouble"] = str(error)
    return values


def _in_open(visit: Visit, studio: LabelStudio, sought: Sought, after: int) -> Iterator[tuple[int, list[Document]]]:
    """With the suggestions as their spans. No slow source is asked."""
    suggester, schema = visit.services.suggester, visit.schema
    for task in searching.open_candidates(studio, visit.project, sought, after, _OPEN):
        texts = suggester.reader.read(visit.project.key, schema, task.id, task.data, task.imported)
        texts = texts._replace(objects=[each for each in texts.objects if sought.ranges(each.text)])
        if not 0 < texts.size <= _LONGEST_READ:
            yield task.id, [_Unread(each.text) for each in texts.objects]
            continue
        found = annotate(suggester.recommenders.get(visit.project, schema), schema, [texts])
        shown = zip(texts.objects, texts.allowed(each.shown.spans for each in found), strict=True)
        yield task.id, [Document(each.text, tuple(spans)) for each, spans in shown]


def _listed(sought: Sought, page: Page[Any]) -> Values:
    rows = []
    for task, document in page.found:
        spans, is_read = trimmed_spans(document), not isinstance(document, _Unread)
        ranges = sought.ranges(document.text, spans)
        for index, place in enumerate(ranges[:_IN_A_TEXT], 1):
            labels = sorted(span.label for span in spans if (span.start, span.end) == place) if is_read else None
            drawn = drawing.excerpt(document.text, spans, place, _MARGIN)
            rows.append(Occurrence(task, drawn, labels, len(ranges) - index if index == _IN_A_TEXT else 0))
    return {"rows": rows, "last": page.last}


def _preview(visit: Visit, sought: Sought, choice: str) -> Values:
    with visit.database.read() as session:
        page = first_of(
            searching.in_annotated(session, visit.project, sought, number("after", -1)), _PREVIEWED, _SECONDS
        )
        texts = (text for _, text in page.found)
        changes = decisions.changes_in(texts, session, visit.project, sought.phrase, label := _label(choice))
    return {"preview": {"changes": changes, "label": label, "tasks": len({*dict(page.found)}), "last": page.last}}


def _label(choice: str) -> str | None:
    """A label may be called anything, so it has a prefix."""
    return None if choice == "never" else choice.removeprefix("label:")


def _worth_deciding(visit: Visit) -> Values:
    with visit.database.read() as session:
        rows = [row for row in queries.downloads_of(session, visit.project.key) if row.wanted["kind"] == "phrases"]
        decided = phrase_rules(session, visit.project.key)
    for row in rows[-1:]:
        with suppress(OSError):  # it may just have been cleared away
            listed = json.loads(downloads.file_of(visit.settings, row).read_text()) if row.name else []
            return {"order": row, "proposals": [each for each in listed if each["phrase"] not in decided]}
    return {}


def decide(visit: Visit) -> str:
    phrase, label = request.form.get("q", ""), _label(request.form.get("as", ""))
    made, position = decisions.decide_phrase(visit.database, visit.project.key, phrase, label), Position.asked()
    return (
        visit.address("review", **position.after(made["id"]).query()) if position.kind else visit.address("decisions")
    )


def propose(visit: Visit) -> str:
    with visit.changing() as (session, project):
        downloads.order(session, project, downloads.Order(kind="phrases"))
    return visit.address("phrases")


SCREEN = Screen("phrases", "Search", show, {"decide": decide, "propose": propose})
