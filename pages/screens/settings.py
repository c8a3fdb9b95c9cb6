"""The project's settings, its test set, and erasing a task."""

import json

from flask import request

from ...backend.projects import configuring, curation, forgetting
from ...backend.store import labelled_tasks, queries
from ...formats.entries import Report
from ...formats.labelled import read_labelled
from ...model import constants
from ...model.errors import PyramidError
from ...model.presets import presets_in
from .. import drawing, setting_fields, uploads
from ..visit import Screen, Values, Visit

_CHARACTERS = 300  # that are shown of a task before it is erased


def show(visit: Visit) -> Values:
    """A form that was not saved comes back as it was typed."""
    stored, is_sent = setting_fields.shown(visit.schema), request.form.get("action") == "save"
    people = {each["id"]: each["name"] for each in visit.status.review["annotators"] if each["id"] is not None}
    known = (*visit.status.work_saved["annotators"], *stored["leave_out_annotators"])
    return _to_erase(visit) | {
        "fields": setting_fields.FIELDS,
        "values": setting_fields.sent() if is_sent else stored,
        "was": request.form.get("was") if is_sent else json.dumps(stored),
        "people": {int(id_): f"Annotator {id_}" for id_ in known if id_.lstrip("-").isdecimal()} | people,
        "presets": presets_in() | presets_in(visit.settings.data_dir / "presets"),
        "status": visit.status,
        "test_words": constants.TEST_SET_WORDS,
    }


def _to_erase(visit: Visit) -> Values:
    if "erase" not in request.args:
        return {}
    with visit.database.read() as session:
        texts = visit.schema.read(labelled_tasks(session, visit.project.key, [task := _task(request.args["erase"])]))
    return {
        "erasing": {"task": task, "texts": [drawing.excerpt(each.text, (), margin=_CHARACTERS) for each in texts[:1]]}
    }


def _task(typed: str) -> int:
    if not ((digits := typed.strip().removeprefix("#")).isdecimal() and len(digits) <= 18):
        raise PyramidError(f"{typed!r:.100} is no task: give its id, which is a number")
    return int(digits)


def save(visit: Visit) -> str | Values:
    if not (edits := setting_fields.edits()):
        return {"notices": ["Nothing was changed"]}
    if not visit.settings.label_studio:
        return {"to_paste": configuring.to_paste(visit.settings, visit.project, edits)}
    configuring.change(visit.settings, visit.project, edits)
    return visit.address("settings", saved=1)


def fix_test_set(visit: Visit) -> Values:
    origin, documents, warnings = request.form.get("from"), [], list[str]()
    if origin not in ("ground truth", "nothing"):
        with uploads.uploaded(warnings) as path:
            entries = read_labelled([path], report := Report(wants_split="test"), uploads.hints())
            documents, warnings[:] = [entry.document for entry in entries], report.warnings
    with visit.changing() as (session, project):
        if origin == "ground truth":
            curation.fix_from_ground_truth(session, project)
        else:
            curation.fix_from_documents(project, documents)
    done = "The project has no test set now" if origin == "nothing" else "The test set counts from the next version on"
    return {"notices": [done], "warnings": warnings}


def erase(visit: Visit) -> Values:
    task, key = _task(request.form.get("task", "")), visit.project.key
    cleared = forgetting.forget_tasks(visit.settings, visit.database, key, [task])
    notices = [f"Erased task {task}", *(said for its, each in cleared.removed.items() for said in each.sentences(its))]
    with visit.database.read() as session:
        has_base = any(row.decision == "imported" for row in queries.kept_versions(session, key))
    warnings = ["An imported model is kept, as there is no record of what it has learned"] * has_base
    if not cleared.is_complete:
        cure = "whoever runs the backend has to close that program and restart the backend"
        warnings.append(f"The text is still in the database's log, as another program is reading that: {cure}")
    return {"notices": notices, "warnings": warnings}


SCREEN = Screen("settings", "Settings", show, {"save": save, "test-set": fix_test_set, "erase": erase})
