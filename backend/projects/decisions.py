"""Making, listing and undoing a lead's decisions. They are stored beside the annotations, which never change."""

import secrets
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from difflib import get_close_matches
from itertools import islice
from typing import Any

from sqlalchemy.orm import Session

from ...model.cache import digest
from ...model.errors import PyramidError
from ...model.review.concepts import as_decided, is_about_a_concept
from ...model.review.disputes import AGAINST_A_DECISION, ID_CHARACTERS
from ...model.review.findings import Finding, in_context
from ...model.text import Span, trimmed_spans
from ...model.text.decisions import PhraseRule, PhraseRules, Ruling, latest_of
from ...model.text.spans import nested
from ..store import Database, DecisionRow, FindingRow, ProjectRow, labelled_tasks, latest_ids, reviews
from ..store.decisions import decisions_of
from .curation import evidence_of
from .events import changing
from .labelled_text import LabelledText
from .schema import LabelSchema
from .searching import Sought, candidates, in_annotated

_TASKS_FOR_NESTING = 200  # the latest. Nesting that is rarer than this is no habit of the project
_UNDONE = "undone"  # in place of a decision's id, for a finding that went against one which is no more


def accept(database: Database, key: str, ids: Collection[str]) -> list[dict[str, Any]]:
    """Take each finding's proposal, or that option of its dispute. All are taken, or none."""
    with database.read() as session:
        project = session.get_one(ProjectRow, key)
        texts = _texts(session, project, [_finding(session, key, id_).task_id for id_ in ids])
    with changing(database, key) as (session, project):
        rows = [_accepted(session, project, id_, texts) for id_ in dict.fromkeys(ids)]
        if len({row.content["settles"] for row in rows}) < len(rows):
            raise PyramidError("two of these ids are options of one dispute: give only one of them")
    _settle_after(database, project, rows)
    with database.read() as session:
        return _described(session, project, rows)


def decide_phrase(database: Database, key: str, phrase: str, label: str | None) -> dict[str, Any]:
    """From now on the phrase always has this label, or never any. Twice with no change between makes one decision."""
    with database.read() as session:
        rule = _rule(session, session.get_one(ProjectRow, key), sought := Sought(phrase), label)
    with changing(database, key) as (session, project):
        content = rule.model_dump() | {"phrase": sought.phrase, "revision": project.revision}
        row = next((each for each in decisions_of(session, key) if each.content == content), None)
        row = row or _store(session, project, None, content | {"revision": project.revision + 1})
    _settle_after(database, project, [row])
    with database.read() as session:
        return described(session, project, row)


def preview(session: Session, project: ProjectRow, phrase: str, label: str | None) -> list[Finding]:
    """Each place in the annotated texts that such a decision would change, with the labels there `now` and `then`."""
    texts = (text for _, texts in in_annotated(session, project, Sought(phrase)) for text in texts)
    return changes_in(texts, session, project, phrase, label)


def changes_in(
    texts: Iterable[LabelledText], session: Session, project: ProjectRow, phrase: str, label: str | None
) -> list[Finding]:
    """The preview, for these texts alone."""
    rule = _rule(session, project, Sought(phrase), label).model_copy(update={"made_at": time.time()})
    evidence, places = evidence_of(project), list[Finding]()
    for text in texts:
        decisions = replace(text.decisions, phrases=PhraseRules([*text.decisions.phrases.rules, rule]))
        now, then = (trimmed_spans(each.merged(evidence)) for each in (text, text._replace(decisions=decisions)))
        for start, end in sorted({(span.start, span.end) for span in now ^ then}):
            was, will = (sorted(s.label for s in spans if (s.start, s.end) == (start, end)) for spans in (now, then))
            places.append(
                in_context({"task": text.task, "start": start, "end": end, "now": was, "then": will}, text.text)
            )
    return places


def listed(session: Session, project: ProjectRow) -> list[dict[str, Any]]:
    """Oldest first."""
    return _described(session, project, decisions_of(session, project.key))


def newest(session: Session, project: ProjectRow, skip: int, most: int) -> list[dict[str, Any]]:
    return _described(session, project, decisions_of(session, project.key)[::-1][skip : skip + most])


def described(session: Session, project: ProjectRow, row: DecisionRow) -> dict[str, Any]:
    return _described(session, project, [row])[0]


def undo(database: Database, key: str, ids: Collection[str]) -> list[dict[str, Any]]:
    """All are undone, or none. Returns them as they were listed."""
    with database.read() as session:
        rows = [_decision(session, key, id_) for id_ in dict.fromkeys(ids)]
        undone = _described(session, session.get_one(ProjectRow, key), rows)
    with changing(database, key) as (session, project):
        for row in [_decision(session, key, id_) for id_ in dict.fromkeys(ids)]:
            session.delete(row)
            _note(project, row)
    _settle_after(database, project, rows)
    return undone


def verdicts(session: Session, key: str) -> dict[str, bool]:
    """By a finding's id: whether the lead took it for a real error."""
    accepted = {row.content["settles"]: True for row in decisions_of(session, key) if row.task_id is not None}
    return dict.fromkeys(reviews.dismissed(session, key), False) | accepted


def settle(database: Database, key: str, tasks: Collection[int] | None = None) -> None:
    """Mark the findings and disputes that a decision answers, in these tasks or in all. The reading locks nothing."""
    with database.read() as session:
        project = session.get_one(ProjectRow, key)
        rows, evidence = reviews.findings_of(session, key, tasks), evidence_of(project)
        texts = _texts(session, project, (row.task_id for row in rows))
    latest = {name: latest_of(text.decided(evidence).rulings) for name, text in texts.items() if text.decisions}

    def answer(place: Finding) -> str | None:
        if not is_about_a_concept(place):
            return _answered_by(place, latest.get(place["key"], latest_of([])))
        text = texts.get(place["key"])
        return text.concept_decided_by(evidence, place["start"], place["end"]) if text else None

    changes = {row.id: by for row in rows if (by := answer(row.content)) != row.decided_by}
    with changing(database, key) as (session, locked):
        if is_current := locked.count("decision") == project.count("decision"):
            reviews.mark_decided(session, key, changes)
        if is_current and changes:
            locked.note("dismissal")
    if not is_current:
        settle(database, key, tasks)


def _settle_after(database: Database, project: ProjectRow, rows: list[DecisionRow]) -> None:
    """In the tasks that these decisions bear on."""
    with database.read() as session:
        phrases = (Sought(row.content["phrase"]) for row in rows if row.task_id is None)
        tasks = {task for each in phrases for task in candidates(session, project, each)}
    settle(database, project.key, tasks | {row.task_id for row in rows if row.task_id is not None})


def _answered_by(place: Finding, latest_on: Callable[[Span], Ruling | None]) -> str | None:
    """The decision that leaves nothing to ask about a finding or a dispute."""
    if "options" in place:
        spans = [Span(**each["span"]) for each in place["options"] if each["span"]]
    else:
        spans = _spans_of(place)
    found = [*map(latest_on, spans)]
    if place.get("kind") == AGAINST_A_DECISION:
        by = next((each.id for each in found if each), _UNDONE)
        return None if by == place["decision"] else by
    return found[0].id if found[0] and ("options" not in place or all(found)) else None


def _spans_of(finding: Finding) -> list[Span]:
    """As it is marked, and as it is proposed."""
    marked = [Span(finding["start"], finding["end"], finding["label"])] if finding["label"] else []
    return [*marked, Span(**finding["proposed"])] if finding["proposed"] else marked


def _decision(session: Session, key: str, id_: str) -> DecisionRow:
    if not (row := session.get(DecisionRow, (key, id_)) if id_.isalnum() else None):
        raise PyramidError(f"project {key} has no decision {id_!r:.100}: it may have been undone already")
    return row


def _finding(session: Session, key: str, id_: str) -> FindingRow:
    """The one with this id, or the dispute that has this option."""
    row = session.get(FindingRow, (key, id_[:ID_CHARACTERS])) if id_.isalnum() else None
    options = [each["id"] for each in row.content.get("options", ())] if row else []
    if row and options and id_ == row.id:
        raise PyramidError(f"{id_} is a dispute: accept one of its options, {', '.join(options)}")
    if not row or id_ not in (options or [row.id]):
        raise PyramidError(f"project {key} has no finding or option {id_!r:.100}: a later review may have dropped it")
    return row


def _accepted(session: Session, project: ProjectRow, id_: str, texts: dict[str, LabelledText]) -> DecisionRow:
    """Accepting the same twice, as by a double click, makes one decision."""
    row = _finding(session, project.key, id_)
    earlier = row.decided_by and session.get(DecisionRow, (project.key, row.decided_by))
    if earlier and earlier.content.get("accepted") == id_:
        return earlier
    text, options = texts.get(row.content["key"]), {each["id"]: each for each in row.content.get("options", ())}
    if not text or reviews.has_changed(session, project.key, row.task_id):
        raise PyramidError(f"task {row.task_id} has changed since the review that listed {id_}: press Start Training")
    if options:
        wanted, others = options[id_]["span"], options[id_]["rivals"]
    else:
        wanted, place = row.content["proposed"], {name: row.content[name] for name in ("start", "end", "label")}
        others = [place] if place["label"] else []
    content = {"accepted": id_, "settles": row.id, "key": text.key, "text": digest(text.text)}
    content |= as_decided(row.content, id_)
    row.dismissed = False
    row.decided_by = (made := _store(session, project, text.task, content | {"wanted": wanted, "others": others})).id
    return made


def _rule(session: Session, project: ProjectRow, sought: Sought, label: str | None) -> PhraseRule:
    schema = LabelSchema.of(project)
    name = None if label is None else schema.current_name(label.strip())
    if label is not None and name not in schema.labels:
        close = get_close_matches(label.casefold(), known := {each.casefold(): each for each in schema.labels}, 1)
        cure = f"did you mean {known[close[0]]!r}?" if close else f"use {', '.join(schema.labels):.500}"
        raise PyramidError(f"the project has no label {label!r:.100}: {cure}")
    return PhraseRule.of(sought.phrase, name, _nests(session, project, schema))


def _nests(session: Session, project: ProjectRow, schema: LabelSchema) -> bool:
    if schema.options.nesting in ("always", "never"):
        return schema.options.nesting == "always"
    latest = labelled_tasks(session, project.key, [*islice(latest_ids(session, project.key), _TASKS_FOR_NESTING)])
    evidence = evidence_of(project)
    merged = (text.merged(evidence) for task in latest for text in schema.read([task]))
    return any(nested(trimmed_spans(each)) for each in merged if each.weight == 1)


def _store(session: Session, project: ProjectRow, task: int | None, content: dict[str, Any]) -> DecisionRow:
    row = DecisionRow(project=project.key, id=secrets.token_hex(5), made_at=time.time(), task_id=task, content=content)
    session.add(row)
    _note(project, row)
    return row


def _note(project: ProjectRow, row: DecisionRow) -> None:
    project.revision += 1
    project.note("decision")
    if row.task_id is None:
        project.note("phrase")


def _texts(session: Session, project: ProjectRow, tasks: Iterable[int]) -> dict[str, LabelledText]:
    """A decision on a concept is about ids, whose names may have been typed in any task."""
    schema, own = LabelSchema.of(project), [*labelled_tasks(session, project.key, sorted(set(tasks)))]
    has_concepts = any("concept" in row.content for task in own for row in task.places)
    ids = schema.ids_of(labelled_tasks(session, project.key)) if has_concepts else {}
    return {text.key: text for text in schema.read(own, ids=ids)}


def _described(session: Session, project: ProjectRow, rows: list[DecisionRow]) -> list[dict[str, Any]]:
    schema, tasks = LabelSchema.of(project), (row.task_id for row in rows if row.task_id is not None)
    latest = {_subject(row): row.id for row in decisions_of(session, project.key)}
    return [*_in_words(rows, schema, _texts(session, project, tasks), {*latest.values()})]


def _subject(row: DecisionRow) -> str:
    return str(row.content["hash" if row.task_id is None else "settles"])


def _in_words(
    rows: list[DecisionRow], schema: LabelSchema, texts: dict[str, LabelledText], latest: set[str]
) -> Iterator[dict[str, Any]]:
    for row in rows:
        content, common = row.content, {"id": row.id, "made_at": row.made_at, "task": row.task_id}
        span = content if row.task_id is None else content["wanted"] or content["others"][0] | {"label": None}
        label = span["label"] and (schema.current_name(span["label"]) or span["label"])
        lapsed = "the labeling config lacks that label" if label and label not in schema.labels else ""
        if row.task_id is None:
            fields = {"phrase": content["phrase"]}
            about = f"“{content['phrase']}” is {f'always {label}' if label else 'never marked'}"
        else:
            text, fields = texts.get(content["key"]), {"start": span["start"], "end": span["end"], "text": None}
            if text and digest(text.text) == content["text"]:
                fields["text"] = in_context(fields, text.text)["text"]
            else:
                lapsed = "that text has changed, or has no annotation left"
            words = f"“{fields['text']}”" if fields["text"] else "a place"
            about = f"In task {row.task_id}, {words} is {label or 'not marked'}"
            if "concept" in content:
                fields["concept"] = concept = content["concept"]
                about = f"In task {row.task_id}, {words} {f'stands for {concept}' if concept else 'has no concept'}"
        lapsed = lapsed if row.id in latest else "a later decision has replaced it"
        about += f" (not in force: {lapsed})" if lapsed else ""
        yield common | fields | {"label": label, "in_force": not lapsed, "about": about}
