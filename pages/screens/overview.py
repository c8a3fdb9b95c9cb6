"""How far the project is, how good its suggestions are, and what to do next. A text can be tried here."""

import time

from flask import request

from ...backend.labelstudio.text_object import TextObject
from ...backend.projects import versions
from ...backend.projects.events import start_training
from ...backend.projects.tasks import TaskTexts, annotate
from ...backend.store.labelled import count_labelled
from ...model import constants
from ...model.cache import NO_TASK
from ...model.errors import PyramidError
from ...model.text import Document
from .. import drawing
from ..visit import Screen, Values, Visit

_TRIAL_CHARACTERS = 5_000


def show(visit: Visit) -> Values:
    with visit.database.read() as session:
        annotated = count_labelled(session, visit.project.key)
    count, forecast = visit.project.task_count, visit.status.review["forecast"]
    return {
        "status": visit.status,
        "annotated": annotated,
        "tasks": None if count is None else max(count, annotated),
        "may_stop": bool(forecast and forecast["gain"] < constants.WORTH_GOING_ON),
        "trial_characters": _TRIAL_CHARACTERS,
    }


def train(visit: Visit) -> str:
    with visit.changing() as (_, project):
        start_training(project)
    return visit.address(request.args.get("page", ""))


def release(visit: Visit) -> str:
    with visit.changing() as (_, project):
        versions.release(project)
    return visit.address(request.args.get("page", ""))


def try_text(visit: Visit) -> Values:
    if len(text := request.form.get("text", "").replace("\r\n", "\n")) > _TRIAL_CHARACTERS:
        raise PyramidError(f"a text to try may have at most {_TRIAL_CHARACTERS:,} characters")
    found = visit.services.suggester.recommenders.with_cpu_fallback(lambda: _suggested(visit, text))
    return {"trial": found, "drawn": drawing.excerpt(text, found.spans)}


def _suggested(visit: Visit, text: str) -> Document:
    ready = visit.services.suggester.recommenders.get(visit.project, schema := visit.schema)
    visit.settings.cache.claim(visit.project.key, NO_TASK, text)
    task, patience = (
        TaskTexts(None, [TextObject(schema.config[0], text)], None),
        time.monotonic() + constants.SOURCE_WAIT_SECONDS,
    )
    (suggested,) = annotate(ready, schema, [task], lambda source, questions: source.answers(questions, patience))
    spans = {span for span in suggested.shown.spans if span.label in schema.labels}
    details = (each for each in suggested.shown.details if spans.issuperset(each.spans))
    return Document(text, tuple(sorted(spans))).with_details(details)


SCREEN = Screen("overview", "Overview", show, {"train": train, "release": release, "try": try_text})
