"""The model's scores and versions, and going back to an earlier one."""

from flask import request

from ...backend.projects import review, versions
from ...backend.projects.status import version_status
from ...backend.store import queries
from ..visit import Paging, Screen, Values, Visit, number


def show(visit: Visit) -> Values:
    with visit.database.read() as session:

        def rows(skip: int, most: int) -> list[object]:
            return [*map(version_status, queries.versions_of(session, visit.project.key, most=most, skip=skip))]

        return {
            "status": visit.status,
            "versions": Paging.of("versions", rows),
            "go_back_to": next(iter(versions.earlier(session, visit.project)), None),
            "confusion": review.confusion(session, visit.project),
        }


def roll_back(visit: Visit) -> str:
    """To a version that the page named, so that twice is the same as once."""
    with visit.changing() as (session, project):
        versions.roll_back(session, project, request.form.get("to", type=int))
    return visit.address("model", versions=number("versions"))


SCREEN = Screen("model", "Model", show, {"rollback": roll_back})
