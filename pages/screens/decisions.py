"""All that a lead has decided or dismissed, each with Undo."""

from functools import partial

from flask import request

from ...backend.projects import decisions, review
from ..visit import Paging, Screen, Values, Visit


def show(visit: Visit) -> Values:
    with visit.database.read() as session:
        return {
            "made": Paging.of("made", partial(decisions.newest, session, visit.project)),
            "dismissed": Paging.of("dismissed", partial(review.dismissed, session, visit.project)),
        }


def undo(visit: Visit) -> Values:
    (undone,) = decisions.undo(visit.database, visit.project.key, [request.form.get("id", "")])
    return {"notices": [f"Undone: {undone['about']}"]}


def undismiss(visit: Visit) -> Values:
    with visit.changing() as (session, project):
        review.undismiss(session, project, request.form.get("id", ""))
    return {"notices": ["Undone. The place is listed again, at the latest by the next review, if it still looks wrong"]}


SCREEN = Screen("decisions", "Decisions", show, {"undo": undo, "undismiss": undismiss})
