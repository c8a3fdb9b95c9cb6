"""Glossaries, patterns and labelled examples as a project's sources, under the project's labels."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from ..model.errors import PyramidError
from ..model.learning.documents import count_words
from ..model.learning.teaching import to_rows
from ..model.suggest.catalogue import Kind, Spec
from ..model.text.spans import sort_of
from .entries import Report
from .hints import Hints
from .labelled import read_labelled
from .phrases import read_patterns, read_phrases

if TYPE_CHECKING:
    from ..backend.projects.schema import LabelSchema

EXAMPLE_WORDS = 1_000_000

Described = tuple[Spec, Any]
"""A source with its content."""


@dataclass(frozen=True)
class Labels:
    """Gives a source's labels the project's names: by a map, as they are, or in another letter case."""

    ways: dict[str, str]  # every way to write a label of the project, with its name
    warn: Callable[[str], None]  # takes each warning on the source
    map_name: str = "--map"  # what the user knows the map as
    mapped: dict[str, str | None] = field(default_factory=dict)

    @classmethod
    def of_project(cls, schema: "LabelSchema", warn: Callable[[str], None], map_name: str = "--map") -> Self:
        renamed = {old: name for old in schema.options.label_map if (name := schema.current_name(old))}
        return cls(schema.ways | renamed, warn, map_name)

    def with_map(self, pairs: Iterable[str] | None) -> Self:
        for pair in pairs or ():
            old, equals, new = (part.strip() for part in pair.partition("="))
            if not (old and equals):
                raise PyramidError(f"write {self.map_name} as OLD=NEW, or as OLD= to drop a label, and not as {pair!r}")
            self.mapped[old.casefold()] = self.required([new])[new] if new else None
        return self

    def name(self, written: str) -> str | None:
        alike = {name for way, name in self.ways.items() if way.casefold() == written.casefold()}
        own = self.ways.get(written) or (alike.pop() if len(alike) == 1 else None)
        return self.mapped.get(written.casefold(), own)

    def required(self, theirs: Iterable[str]) -> dict[str, str]:
        """For a list that the user wrote, where a strange label is a slip."""
        names = dict[str, str]()
        for label in sorted(set(theirs)):
            if (name := self.name(label)) is None and label.casefold() not in self.mapped:
                ours = ", ".join(dict.fromkeys(self.ways.values()))
                raise PyramidError(f"the project has no label {label!r}: use {ours}")
            names[label] = name or ""
        return names

    def shared(self, theirs: Collection[str], whose: str) -> dict[str, str]:
        """For a model or a data set, which may well have labels that the project has no use for."""
        names = {label: name for label in sorted(theirs) if (name := self.name(label))}
        unused = ", ".join(
            label for label in sorted(theirs) if label not in names and label.casefold() not in self.mapped
        )
        if not theirs:
            raise PyramidError(f"{whose} has no labelled spans")
        if not names:
            cure = f"name them with {self.map_name} OLD=NEW"
            raise PyramidError(f"the project has none of the labels of {whose} ({unused}): {cure}")
        if unused:
            self.warn(f"the project lacks these labels of {whose}, which are left out: {unused}; see {self.map_name}")
        return names


def glossary(path: Path, labels: Labels, ignore_case: bool) -> Described:
    phrases = read_phrases(path)
    names = labels.required(label for each in phrases.values() for label in each)
    return _listed(path, Kind.PHRASES, len(phrases), names, ignore_case), phrases


def patterns(path: Path, labels: Labels, ignore_case: bool) -> Described:
    pairs = [list(each) for each in read_patterns(path)]
    names = labels.required(label for _, label in pairs)
    return _listed(path, Kind.PATTERNS, len(pairs), names, ignore_case), pairs


def examples(path: Path, labels: Labels, hints: Hints) -> Described:
    report = Report(wants_split="train")
    documents = [entry.document for entry in read_labelled([path], report, hints)]
    for warning in report.warnings:
        labels.warn(warning)
    if (words := sum(count_words(each.text) for each in documents)) > EXAMPLE_WORDS:
        raise PyramidError(
            f"examples may have {EXAMPLE_WORDS:,} words, and {path} has {words:,}: `train` a model instead"
        )
    if sorts := sorted({sort_of(detail.kind) for each in documents for detail in each.details}):
        labels.warn(f"only the spans of {path} are learned from, and not its {' or '.join(f'{s}s' for s in sorts)}")
    names = labels.shared({span.label for each in documents for span in each.spans}, str(path))
    rows = to_rows(documents)
    return Spec(name=source_name(path.name), kind=Kind.EXAMPLES, size=len(rows), labels=names), rows


def source_name(wanted: str) -> str:
    """A file or folder may be called as one of the built-in sources is."""
    return f"./{wanted}" if wanted in (*Kind, "model", "memory") else wanted


def _listed(path: Path, kind: Kind, size: int, names: dict[str, str], ignore_case: bool) -> Spec:
    return Spec(name=source_name(path.name), kind=kind, size=size, labels=names, ignore_case=ignore_case)
