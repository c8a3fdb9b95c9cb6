"""Ordering the data set, the model and the report, and fetching them once a worker has made them."""

from flask import Response, request, send_file

from ...backend.projects import downloads
from ...backend.projects.downloads import Order
from ...backend.projects.job_kinds import JobKind
from ...backend.store import JobRow, queries
from ...formats.writers.registry import WRITERS
from ...formats.writers.splits import Shares
from ...model.errors import PyramidError
from ..visit import Screen, Values, Visit

FORMATS = {
    "jsonl": "JSON Lines, which holds everything",
    "label-studio": "Label Studio's JSON",
    "conll": "CoNLL, one word to a line",
    "spacy": "spaCy",
    "hugging-face": "Hugging Face datasets",
    "brat": "brat",
    "dygie": "DyGIE",
    "pubtator": "PubTator",
    "bioc": "BioC",
    "gliner": "GLiNER's JSON",
}
_KEY_CHARACTERS = 200


def show(visit: Visit) -> Values | Response:
    key, values = visit.project.key, Values()
    with visit.database.read() as session:
        rows, job = queries.downloads_of(session, key), session.get(JobRow, (key, JobKind.DELIVER))
    if wanted := request.args.get("file"):
        made = (downloads.file_of(visit.settings, row) for row in rows if row.id == wanted and row.name)
        if file := next((each for each in made if each.exists()), None):
            response = send_file(file, "application/octet-stream", as_attachment=True)
            response.headers["Cache-Control"] = "no-store"
            return response
        values["refusal"] = "that download is no longer kept: prepare it again"
    return values | {
        "orders": [(row, Order(**row.wanted)) for row in reversed(rows) if row.wanted["kind"] != "phrases"],
        "first": next((row for row in rows if row.made_at is None), None),
        "job": job,
        "formats": {name: FORMATS.get(name, name) for name in WRITERS},
        "status": visit.status,
        "hours": downloads.KEPT_HOURS,
    }


def order(visit: Visit) -> str:
    form = request.form
    if form.get("kind") == "model":
        wanted = Order(kind="model")
    elif form.get("kind") == "report":
        wanted = Order(kind="report", names="names" in form, quotes="quotes" in form)
    else:
        wanted = _data_set()
    with visit.changing() as (session, project):
        downloads.order(session, project, wanted)
    return visit.address("downloads")


def _data_set() -> Order:
    format_, split, group_by = (request.form.get(name, "").strip() for name in ("format", "split", "group_by"))
    if format_ not in WRITERS:
        raise PyramidError(f"choose one of the formats {', '.join(WRITERS)}")
    if split:
        Shares.parse(split)
    if group_by and not split:
        raise PyramidError("tasks are only kept together in a split: choose one, or empty that field")
    if len(group_by) > _KEY_CHARACTERS:
        raise PyramidError(f"the name of a field may have {_KEY_CHARACTERS} characters")
    flags = {"everything": request.form.get("tasks") == "all", "flat": "flat" in request.form}
    return Order(kind="dataset", format=format_, split=split or None, group_by=group_by or None, **flags)


def remove(visit: Visit) -> str:
    with visit.changing() as (session, project):
        downloads.remove(session, project, request.form.get("id", ""))
    downloads.clear(visit.settings, visit.database, visit.project.key)
    return visit.address("downloads")


SCREEN = Screen("downloads", "Downloads", show, {"order": order, "remove-download": remove})
