"""Uploading glossaries, patterns, examples and a vocabulary, each source's record, and removing one.

No form here can name a model, an address or a path.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from flask import request

from ...backend.projects import sources
from ...backend.projects.vocabulary import set_vocabulary
from ...backend.store import ProjectRow, SourceRow
from ...backend.store.vocabularies import vocabulary_of
from ...formats import sources as files
from ...formats.vocabulary import is_vocabulary, read_vocabulary
from ...model.errors import PyramidError
from ...model.suggest.catalogue import Kind, Spec
from ...model.suggest.phrase_list import ANY_CASE
from ...model.text import Span
from .. import drawing, uploads
from ..visit import Screen, Values, Visit

KINDS = {
    Kind.PHRASES: "Glossary",
    Kind.PATTERNS: "Patterns",
    Kind.EXAMPLES: "Labelled examples",
    Kind.PROJECT: "Another project's annotations",
    Kind.CLASSIFIER: "Outside model",
    Kind.GLINER: "Outside model",
    Kind.LLM: "Language model",
    Kind.PREDICTIONS: "Imported predictions",
    sources.VOCABULARY: "Vocabulary",
    "model": "The project's own model",
}
_ENTRIES, _TEXTS, _CHARACTERS = 50, 10, 300  # that are shown of a file, and of each of its texts


def show(visit: Visit) -> Values:
    with visit.database.read() as session:
        described = sources.describe(session, visit.project)
    values = {"sources": described, "kinds": KINDS, "labels": visit.schema.labels}
    return values | _opened(visit, described, request.args.get("source"))


def _opened(visit: Visit, described: list[dict[str, Any]], name: str | None) -> Values:
    """One source, with what was read from its file."""
    if not (source := next((each for each in described if each["name"] == name), None)):
        return {}
    with visit.database.read() as session:
        if source["kind"] == sources.VOCABULARY:
            return {
                "opened": source,
                "read": {"concepts": [*islice(vocabulary_of(session, visit.project.key) or (), _ENTRIES)]},
            }
        row = session.get(SourceRow, (visit.project.key, name))
        if not (row and row.content):
            return {"opened": source}
        spec, content = Spec(**row.spec), row.content

    def named(label: str) -> str | None:
        return visit.schema.current_name(ours) if (ours := spec.labels.get(label)) else None

    entries = [(words, named(label)) for words, label in _entries(spec, content)]
    counts = Counter(label for _, label in entries)
    read: Values = {"counts": counts.most_common(), "ignore_case": spec.ignore_case}
    if spec.kind is Kind.EXAMPLES:
        texts = (
            (text, [Span(a, b, name) for a, b, label in spans if (name := named(label))]) for text, spans, _ in content
        )
        read["texts"] = [drawing.excerpt(text, spans, margin=_CHARACTERS) for text, spans in islice(texts, _TEXTS)]
    else:
        read["entries"] = [(words.replace(ANY_CASE, ""), label) for words, label in entries[:_ENTRIES]]
    return {"opened": source, "read": read}


def _entries(spec: Spec, content: Any) -> Iterator[tuple[str, str]]:
    if spec.kind is Kind.PHRASES:
        return ((phrase, label) for phrase, labels in content.items() for label in labels)
    if spec.kind is Kind.EXAMPLES:
        return (("", label) for _, spans, _ in content for _, _, label in spans)
    return map(tuple, content)


def upload(visit: Visit) -> Values:
    kind, warnings = request.form.get("kind", Kind.PHRASES), list[str]()
    with uploads.uploaded(warnings) as path:
        if kind == sources.VOCABULARY or (kind == Kind.PHRASES and is_vocabulary(path)):
            name, concepts = path.name, read_vocabulary(path)
            replaced = _replaced(visit, name, sources.VOCABULARY)
            if kind != sources.VOCABULARY and replaced not in (None, name):
                cure = "if you mean that, choose “A vocabulary”; for a glossary, keep only the phrases and labels"
                raise PyramidError(f"{name} lists concepts, and would replace {replaced}: {cure}")
            warnings += set_vocabulary(visit.database, visit.project.key, name, concepts)
        else:
            spec, content = _read(visit, kind, path, warnings)
            name, replaced = spec.name, _replaced(visit, spec.name, spec.kind)
            with visit.changing() as (session, project):
                sources.add(session, project, spec, content)
    with visit.database.read() as session:
        described = sources.describe(session, session.get_one(ProjectRow, visit.project.key))
    added = f"Added {name}, in place of the earlier {replaced}" if replaced else f"Added {name}"
    return _opened(visit, described, name) | {"notices": [added], "warnings": warnings}


def _read(visit: Visit, kind: str, path: Path, warnings: list[str]) -> files.Described:
    pairs = filter(str.strip, request.form.get("map", "").splitlines())
    labels = files.Labels.of_project(visit.schema, warnings.append, "“Rename labels”").with_map(pairs)
    if kind == Kind.EXAMPLES:
        return files.examples(path, labels, uploads.hints())
    return (files.patterns if kind == Kind.PATTERNS else files.glossary)(path, labels, "ignore_case" in request.form)


def _replaced(visit: Visit, name: str, kind: str) -> str | None:
    """The source whose place a new one takes."""
    with visit.database.read() as session:
        kinds = {each["name"]: each["kind"] for each in sources.describe(session, visit.project)}
    if kinds.get(name, kind) != kind:
        raise PyramidError(f"a source of another kind is called {name}: remove it, or rename the file")
    return next((each for each, its in kinds.items() if each == name or its == kind == sources.VOCABULARY), None)


def remove(visit: Visit) -> Values:
    with visit.changing() as (session, project):
        sources.remove(session, project, name := request.form.get("name", "").replace("\0", ""))
    visit.database.scrub()
    return {"notices": [f"Removed {name}"]}


SCREEN = Screen("sources", "Sources", show, {"upload": upload, "remove-source": remove})
