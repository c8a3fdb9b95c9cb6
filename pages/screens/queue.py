"""The disputes and the findings, one at a time.

The address holds the place in the queue, and the ids of the last steps, so that they can be undone in turn.
"""

from typing import Any, NamedTuple

from flask import request
from sqlalchemy.orm import Session

from ...backend.projects import decisions, review
from ...backend.projects.curation import evidence_of
from ...backend.projects.labelled_text import LabelledText
from ...backend.store import DecisionRow, FindingRow, labelled_tasks, reviews
from ...model.review.concepts import is_about_a_concept
from ...model.review.disputes import shown_dispute
from ...model.review.findings import Finding, in_context
from ...model.text import Span
from .. import drawing
from ..visit import Screen, Values, Visit, number

_STEPS_KEPT = 20
_CONTEXT, _BESIDE_A_READING = 300, 30  # characters on either side


class Position(NamedTuple):
    kind: str  # "disputes" or "findings", or empty for whichever there are
    at: int  # how many were skipped
    steps: list[str]  # the ids of decisions and of dismissed findings, the latest last

    @classmethod
    def asked(cls) -> "Position":
        kind, steps = request.args.get("kind", ""), request.args.get("steps", "").split("-")
        return cls(kind * (kind in ("disputes", "findings")), number("at"), [*filter(str.isalnum, steps)])

    def after(self, step: str) -> "Position":
        return self._replace(steps=[*(each for each in self.steps if each != step), step][-_STEPS_KEPT:])

    def query(self, **changes: object) -> dict[str, object]:
        return {"kind": self.kind, "at": self.at, "steps": "-".join(self.steps)} | changes


def show(visit: Visit) -> Values:
    position = Position.asked()
    with visit.database.read() as session:
        summary = review.summary(session, visit.project)
        kind = position.kind or ("disputes" if summary["open_disputes"] else "findings")
        count = summary[f"open_{kind}"] and reviews.count_findings(session, visit.project.key, kind == "disputes")
        position = position._replace(kind=kind, at=min(position.at, count))
        shown = _current(visit, session, position) if count else {}
        last = _last_step(visit, session, position.steps)
    names = {each["id"]: each["name"] for each in summary["annotators"]}
    return shown | {"position": position, "count": count, "review": summary, "names": names, "last_step": last}


def _current(visit: Visit, session: Session, position: Position) -> Values:
    """The one that a step was undone for, or else the next."""
    key, disputes, wanted = visit.project.key, position.kind == "disputes", request.args.get("item", "")
    places = reviews.standing_findings(session, key, 0, 1, disputes, wanted) if wanted.isalnum() else []
    for place in places or reviews.standing_findings(session, key, position.at, 1, disputes):
        texts = visit.schema.read(labelled_tasks(session, key, [place["task"]]))
        text = next((each for each in texts if each.key == place["key"]), None)
        return _drawn(visit, place, text) if text else {"item": place}
    return {}


def _drawn(visit: Visit, place: dict[str, Any], text: LabelledText) -> Values:
    item = shown_dispute(place, text.text) if "options" in place else in_context(place, text.text)
    options = item["options"] if "options" in place else _options_of(item)
    spans = [(at := each["span"]) and Span(at["start"], at["end"], at["label"]) for each in options]
    whole = min(each.start for each in spans if each), max(each.end for each in spans if each)
    others = (span for span in text.merged(evidence_of(visit.project)).spans if span not in spans)
    drawn = (drawing.excerpt(text.text, filter(None, [span]), whole, _BESIDE_A_READING) for span in spans)
    named = next(filter(None, spans))
    phrase = {"q": text.text[named.start : named.end][:300], "as": f"label:{named.label}" if spans[0] else "never"}
    return {
        "item": item,
        "context": drawing.excerpt(text.text, others, whole, _CONTEXT),
        "readings": [each | {"drawn": excerpt} for each, excerpt in zip(options, drawn, strict=True)],
        "phrase": None if is_about_a_concept(place) else phrase,
    }


def _options_of(finding: Finding) -> list[dict[str, Any]]:
    """What it proposes and what was annotated, as the options of a dispute."""
    proposed = {"id": finding["id"], "span": finding["proposed"], "annotators": [], "chance": finding["score"]}
    marked = {"id": finding["id"], "span": finding if finding["label"] else None, "action": "dismiss"}
    marked |= {"annotators": [finding["annotator"]], "chance": 1 - finding["score"]}
    if is_about_a_concept(finding):  # it is certain that the vocabulary lacks it, and not which reading is right
        proposed |= {"concept": finding["proposed_concept"], "concept_name": finding["proposed_concept_name"]}
        marked |= {"concept": finding["concept"][:300], "concept_name": None}
        proposed["chance"] = marked["chance"] = None
    return [proposed, marked]


def _last_step(visit: Visit, session: Session, steps: list[str]) -> str | None:
    """In words, unless it has been undone elsewhere."""
    for id_ in steps[-1:]:
        if decision := session.get(DecisionRow, (visit.project.key, id_)):
            return str(decisions.described(session, visit.project, decision)["about"])
        if (finding := session.get(FindingRow, (visit.project.key, id_))) and finding.dismissed:
            return f"In task {finding.task_id}, the annotation is kept as it is"
        return "That step has been undone already"
    return None


def accept(visit: Visit) -> str:
    (made,) = decisions.accept(visit.database, visit.project.key, [request.form.get("id", "")])
    return visit.address("review", **Position.asked().after(made["id"]).query())


def dismiss(visit: Visit) -> str:
    with visit.changing() as (session, project):
        review.dismiss(session, project, id_ := request.form.get("id", ""))
    return visit.address("review", **Position.asked().after(id_).query())


def step_back(visit: Visit) -> str:
    position, key = Position.asked(), visit.project.key
    id_ = "".join(position.steps[-1:])
    with visit.database.read() as session:
        decision = session.get(DecisionRow, (key, id_))
        item = decision.content.get("settles", "") if decision else id_
        kind = (row := session.get(FindingRow, (key, item))) and ("disputes" if row.is_dispute else "findings")
    if decision:
        decisions.undo(visit.database, key, [id_])
    else:
        with visit.changing() as (session, project):
            review.undismiss(session, project, id_)
    before = position._replace(kind=kind or position.kind, steps=position.steps[:-1])
    return visit.address("review", **before.query(item=item))


SCREEN = Screen("review", "Review", show, {"accept": accept, "dismiss": dismiss, "step-back": step_back})
