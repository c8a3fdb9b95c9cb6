"""The report on a project's data set, as JSON. It is passed on, so by default it has no names or quotes."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from typing import Any, NamedTuple

from ...model import constants
from ...model.errors import PyramidError
from ...model.learning.documents import count_words
from ...model.progress import Progress, silent
from ...model.text.scores import DETAILS
from ...model.text.spans import sort_of
from ..labelstudio import stream
from ..labelstudio.client import LabelStudio
from ..projects import decisions, review
from ..projects.schema import LabelSchema
from ..projects.sources import VOCABULARY
from ..projects.status import ProjectStatus, Statuses
from ..settings import Settings
from ..store import Database, ProjectRow
from .rows import Omissions, annotated_rows

Report = dict[str, Any]

_PLACES_LISTED = 20  # of the disputes, and of the findings
_NO_SOURCES = "model", VOCABULARY
_FIGURES = "precision", "recall", "f1", "f1_interval", "gold"
_QUOTES = "before", "text", "after"


class Disclosure(NamedTuple):
    """What a report may give away."""

    names: bool = False  # the annotators', which may be their e-mail addresses
    quotes: bool = False  # words of the tasks


def make_report(
    settings: Settings, database: Database, key: str, disclosure: Disclosure, progress: Progress = silent
) -> tuple[Report, list[str]]:
    """Returns the report, and warnings. Those may name Label Studio's address, so they are not part of the report.

    The counts are of the stored annotations. If Label Studio cannot be reached, the other tasks are not counted.
    """
    (status,) = Statuses(settings, database).read(key)
    with database.read() as session:
        project = session.get_one(ProjectRow, key)
        reviewed, decided = review.in_full(session, project, most=_PLACES_LISTED), decisions.listed(session, project)
    counts = _Counts(database, key, progress)
    names = {each["id"]: each["name"] for each in reviewed["annotators"]} if disclosure.names else {}
    tasks, warnings = {"total": None, "annotated": len(counts.tasks), "open": None}, []
    try:
        tasks |= _count_in_label_studio(settings, key)
    except PyramidError as error:
        warnings.append(f"the open tasks are not counted: {error}")
    report = {
        "project": key,
        "title": status.title,
        "made_at": time.time(),
        "made_by": f"pyramid-ner {version('pyramid-ner')}",
        "tasks": tasks,
        "annotated": {"texts": counts.texts, "words": counts.words, "spans": counts.spans.total()},
        "labels": counts.by_label(LabelSchema.of(project).hints),
        "details": dict(sorted(counts.details.items())),
        "concepts": {"spans": counts.concepts.total(), "distinct": len(counts.concepts)} if counts.concepts else None,
        "annotators": list(_annotators(counts, reviewed["annotators"], names)),
        "agreement": _agreement(status.agreement, counts),
        "quality": status.quality,
        "reviewed_at": reviewed["reviewed_at"],
        "is_review_current": not reviewed["message"],
        "open_disputes": reviewed["open_disputes"],
        "disputes": [_dispute(each, disclosure.quotes) for each in reviewed["disputes"]],
        "open_findings": reviewed["open_findings"],
        "findings": [_finding(each, disclosure.quotes) for each in reviewed["findings"]],
        "caution": reviewed.get("caution"),
        "decisions": [_decision(each, disclosure.quotes) for each in decided],
        "model": _model(status),
        "sources": [each["name"] for each in status.sources if not each["retired"] and each["kind"] not in _NO_SOURCES],
        "vocabulary": next((_vocabulary(each) for each in status.sources if each["kind"] == VOCABULARY), None),
    }
    return {"summary": list(_summary(report))} | report, warnings


class _Counts:
    """Of the rows that `export` writes."""

    def __init__(self, database: Database, key: str, progress: Progress) -> None:
        self.texts = self.words = 0
        self.spans, self.texts_with, self.details = Counter[str](), Counter[str](), Counter[str]()
        self.concepts = Counter[str]()
        self.tasks, self.shared = set[int](), set[int]()
        self.tasks_of = defaultdict[int | None, set[int]](set)  # None for imports, which bear the importer's name
        for task, _, _, document, work, _ in annotated_rows(database, key, Omissions(), progress):
            self.texts, self.words = self.texts + 1, self.words + count_words(document.text)
            self.spans.update(labels := [span.label for span in document.spans])
            self.texts_with.update(set(labels))
            self.details.update(each.kind for each in document.details)
            self.concepts.update(each.concept for each in document.links)
            self.tasks.add(task)
            if work[1:]:
                self.shared.add(task)
            for each in work:
                self.tasks_of[each.annotator if each.submitted else None].add(task)

    def by_label(self, hints: Mapping[str, str]) -> dict[str, Any]:
        """Commonest first, and with those that nobody has used."""
        labels = sorted({*hints, *self.spans}, key=lambda label: (-self.spans[label], label))
        return {
            label: {
                "spans": self.spans[label],
                "texts": self.texts_with[label],
                "description": hints.get(label) or None,
            }
            for label in labels
        }


def _vocabulary(source: dict[str, Any]) -> dict[str, Any]:
    return {"name": source["name"], "concepts": source["size"]}


def _count_in_label_studio(settings: Settings, key: str) -> dict[str, int]:
    if settings.label_studio is None:
        raise PyramidError("set LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY")
    with LabelStudio(*settings.label_studio) as studio:
        number = studio.same_project(key).id
        return {"total": stream.count_tasks(studio, number), "open": stream.count_open(studio, number)}


def _annotators(counts: _Counts, records: list[dict[str, Any]], names: Mapping[Any, str]) -> Iterator[dict[str, Any]]:
    """Whoever did most comes first."""
    reviewed = {each["id"]: each for each in records if each["id"] is not None}
    for who, tasks in sorted(counts.tasks_of.items(), key=lambda pair: (-len(pair[1]), pair[0] or 0)):
        name = "Imported or unsigned" if who is None else names.get(who, f"Annotator {who}")
        agreement, weight = (reviewed.get(who, {}).get(key) for key in ("agreement", "weight"))
        figures = agreement and {key: agreement[key] for key in ("f1", "f1_interval")}
        yield {
            "id": who,
            "name": name,
            "tasks": len(tasks),
            "agreement": figures,
            "is_doubted": weight not in (None, 1),
        }


def _agreement(labels: dict[str, dict[str, Any]], counts: _Counts) -> dict[str, Any] | None:
    """Overall, it is that on the spans; or on the choices, if there are only those."""
    of_spans = [each for name, each in labels.items() if sort_of(name) == ("span" if counts.spans else "choice")]
    if not (spans := sum(each["spans"] for each in of_spans)):
        return None
    tasks = {"tasks": len(counts.shared), "tasks_compared": min(len(counts.shared), constants.AGREEMENT_TASKS)}
    return {"f1": sum(each["f1"] * each["spans"] for each in of_spans) / spans, **tasks, "labels": labels}


def _kept(fields: dict[str, Any] | None, quotes: bool, *keys: str) -> dict[str, Any] | None:
    """Only the keys that are named here get out, whatever the review comes to hold."""
    wanted = "start", "end", *keys, *(_QUOTES if quotes else ())
    return fields and {key: fields[key] for key in wanted if key in fields}


def _dispute(dispute: dict[str, Any], quotes: bool) -> dict[str, Any]:
    options = [
        {"span": _kept(each["span"], quotes, "label")}
        | {key: each[key] for key in ("annotators", "chance", "holds")}
        | _concept(each, quotes)
        for each in dispute["options"]
    ]
    return {**(_kept(dispute, quotes, "id", "task") or {}), "options": options}


def _finding(finding: dict[str, Any], quotes: bool) -> dict[str, Any]:
    place = _kept(finding, quotes, "id", "task", "kind", "label", "score") or {}
    return place | {"proposed": _kept(finding["proposed"], quotes, "label")} | _concept(finding, quotes)


def _concept(fields: dict[str, Any], quotes: bool) -> dict[str, Any]:
    """What an annotator has typed may be words of the task, unless it is the id of a concept with a name."""
    if "concept" not in fields:
        return {}
    is_told = quotes or fields.get("concept_name") or fields["concept"] is None
    proposed = {"proposed_concept": fields["proposed_concept"]} if "proposed_concept" in fields else {}
    return {"concept": fields["concept"] if is_told else "(as typed)"} | proposed


def _decision(decision: dict[str, Any], quotes: bool) -> dict[str, Any]:
    """A decided phrase is the lead's own text, so it is always given."""
    about = decision["about"]
    if decision["task"] is not None and not quotes:
        place = f"In task {decision['task']}, the text at characters {decision['start']} to {decision['end']}"
        what = "has its concept decided" if "concept" in decision else f"is {decision['label'] or 'not marked'}"
        about = f"{place} {what}{'' if decision['in_force'] else ' (not in force)'}"
    return {"id": decision["id"], "made_at": decision["made_at"], "about": about}


def _model(status: ProjectStatus) -> dict[str, Any] | None:
    serving = next((each for each in status.versions if each.version == status.model_version), None)
    if serving is None:
        return None
    tested = serving.test_scores and {key: serving.test_scores.get(key) for key in ("f1", "f1_interval")}
    served = (serving.scores or {}).get("served", {})
    details = {sort: {key: served[sort][key] for key in _FIGURES} for sort in DETAILS if sort in served}
    learned = {"texts": serving.documents, "spans": serving.spans, "is_imported": serving.decision == "imported"}
    return {
        "version": serving.version,
        "created_at": serving.created_at,
        **learned,
        "on_test_set": tested,
        "details": details,
    }


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def _summary(report: Report) -> Iterator[str]:
    tasks, quality, agreement = report["tasks"], report["quality"], report["agreement"]
    whole = counted(tasks["annotated"], "task")
    if tasks["total"] is not None:
        whole = f"{tasks['annotated']:,} of the {counted(tasks['total'], 'task')}"
    spans, concepts = report["annotated"]["spans"], report["concepts"]
    choices = sum(count for kind, count in report["details"].items() if sort_of(kind) == "choice")
    yield f"People labelled {whole}" + (
        f", and marked {counted(spans, 'span')} in them" if spans or not choices else ""
    )
    if concepts:
        yield f"They linked {counted(concepts['spans'], 'span')} to {counted(concepts['distinct'], 'concept')}"
    if choices:
        yield f"They made {counted(choices, 'choice')} for whole texts"
    if tasks["total"] is None:
        yield "Label Studio could not be asked, so the number of other tasks is not known"
    if quality and tasks["total"] != tasks["annotated"]:
        yield (
            f"In the other tasks, {quality['precision']:.0%} of the model's spans are expected to be right, "
            f"and it is expected to find {quality['recall']:.0%} of those that people would mark"
        )
    elif not quality and not spans and (chosen := report["model"] and report["model"]["details"].get("choices")):
        yield f"On texts that it has not learned, {chosen['precision']:.0%} of the model's choices are right"
    elif not quality:
        yield "The quality of the model's labels has not been measured"
    if agreement:
        shared = counted(agreement["tasks_compared"], "task")
        yield f"On {shared} that were labelled more than once, the annotators' agreement is {agreement['f1']:.0%}"
    if report["reviewed_at"]:
        disputes, errors = (
            counted(report["open_disputes"], "dispute"),
            counted(report["open_findings"], "possible error"),
        )
        yield f"In people's part, {disputes} and {errors} are still open"
