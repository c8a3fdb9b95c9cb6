"""The flags that name sources of spans, for `start-from` and `simulate`, and the sources that they describe."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from ..backend.labelstudio.client import check_address
from ..formats.hints import NO_HINTS, Hints
from ..formats.phrases import read_patterns, read_phrases
from ..model import constants
from ..model.errors import PyramidError
from ..model.learning.documents import count_words
from ..model.learning.teaching import to_rows
from ..model.suggest.catalogue import Kind, Spec
from .console import tell
from .file_commands import read_documents

Model = Annotated[str | None, Option(help="A Hugging Face token classifier or a GLiNER model, by name or folder.")]
Phrases = Annotated[
    list[Path] | None, Option(help="A glossary: a table of phrases and labels, or spaCy's patterns. May be repeated.")
]
Patterns = Annotated[
    list[Path] | None, Option(help="A table of regular expressions, with columns pattern and label. May be repeated.")
]
Examples = Annotated[Path | None, Option(help="A labelled file, to train on beside the annotations.")]
Llm = Annotated[str | None, Option(help="A model at OPENAI_BASE_URL. Task texts will be sent there.")]
Budget = Annotated[int, Option(min=1, max=10**9, help="The most calls to the LLM.")]
IgnoreCase = Annotated[bool, Option("--ignore-case", help="Match phrases and patterns in any letter case.")]
Map = Annotated[
    list[str] | None, Option("--map", metavar="OLD=NEW", help="A source's label and the project's. May be repeated.")
]

_EXAMPLE_WORDS = 1_000_000


@dataclass(frozen=True)
class Labels:
    """Gives a source's labels the project's names: by `--map`, as they are, or in another letter case."""

    ways: dict[str, str]  # every way to write a label of the project, with its name
    mapped: dict[str, str | None]

    @classmethod
    def of(cls, ways: dict[str, str], pairs: Iterable[str] | None) -> "Labels":
        labels = cls(ways, {})
        for pair in pairs or ():
            old, equals, new = (part.strip() for part in pair.partition("="))
            if not (old and equals):
                raise PyramidError(f"write --map as OLD=NEW, or as OLD= to drop a label, and not as {pair!r}")
            labels.mapped[old.casefold()] = labels.required([new])[new] if new else None
        return labels

    def name(self, written: str) -> str | None:
        alike = {name for way, name in self.ways.items() if way.casefold() == written.casefold()}
        own = self.ways.get(written) or (alike.pop() if len(alike) == 1 else None)
        return self.mapped.get(written.casefold(), own)

    def required(self, theirs: Iterable[str]) -> dict[str, str]:
        """For a list that the operator wrote, where a strange label is a slip."""
        names = {label: self.name(label) for label in sorted(set(theirs))}
        for label, name in names.items():
            if name is None and label.casefold() not in self.mapped:
                ours = ", ".join(dict.fromkeys(self.ways.values()))
                raise PyramidError(f"the project has no label {label!r}: use {ours}")
        return {label: name or "" for label, name in names.items()}

    def shared(self, theirs: Collection[str], whose: str) -> dict[str, str]:
        """For a model or a data set, which may well have labels that the project has no use for."""
        names = {label: name for label in sorted(theirs) if (name := self.name(label))}
        unused = ", ".join(
            label for label in sorted(theirs) if label not in names and label.casefold() not in self.mapped
        )
        if not names:
            raise PyramidError(
                f"the project has none of the labels of {whose} ({unused}): name them with --map OLD=NEW"
            )
        if unused:
            tell(f"warning: the project lacks these labels of {whose}, which are left out: {unused}; see --map")
        return names


@dataclass(frozen=True)
class SourceFlags:
    model: str | None
    phrases: Sequence[Path] | None
    patterns: Sequence[Path] | None
    examples: Path | None
    llm: str | None
    ignore_case: bool
    budget: int = constants.LLM_BUDGET
    hints: Hints = NO_HINTS  # for the examples

    def described(self, labels: Labels) -> Iterator[tuple[Spec, Any]]:
        """Each source with its content. A model is loaded, so that one that cannot be used is refused now."""
        files = [path.name for path in (*(self.phrases or ()), *(self.patterns or ()), self.examples) if path]
        if twice := next((name for name in files if files.count(name) > 1), None):
            raise PyramidError(f"a source is named after its file, and two files are called {twice}: rename one")
        for path in self.phrases or ():
            phrases = read_phrases(path)
            names = labels.required(label for each in phrases.values() for label in each)
            yield self._listed(path, Kind.PHRASES, len(phrases), names), phrases
        for path in self.patterns or ():
            patterns = [list(each) for each in read_patterns(path)]
            names = labels.required(label for _, label in patterns)
            yield self._listed(path, Kind.PATTERNS, len(patterns), names), patterns
        if self.examples:
            yield _examples(self.examples, labels, self.hints)
        if self.model:
            yield _model(self.model, labels), None
        if self.llm:
            if not (address := os.environ.get("OPENAI_BASE_URL")):
                raise PyramidError("set OPENAI_BASE_URL to the address of the LLM's server, which mostly ends in /v1")
            check_address(address := address.strip().rstrip("/"), "OPENAI_BASE_URL")  # kept as it is, to be compared
            yield Spec(name=Kind.LLM, kind=Kind.LLM, model=self.llm, address=address, budget=self.budget), None

    def _listed(self, path: Path, kind: Kind, size: int, names: dict[str, str]) -> Spec:
        return Spec(name=_name(path.name), kind=kind, size=size, labels=names, ignore_case=self.ignore_case)


def _examples(path: Path, labels: Labels, hints: Hints) -> tuple[Spec, Any]:
    documents = read_documents([path], hints, "train")
    if (words := sum(count_words(each.text) for each in documents)) > _EXAMPLE_WORDS:
        raise PyramidError(
            f"examples may have {_EXAMPLE_WORDS:,} words, and {path} has {words:,}: `train` a model instead"
        )
    names = labels.shared({span.label for each in documents for span in each.spans}, str(path))
    rows = to_rows(documents)
    return Spec(name=_name(path.name), kind=Kind.EXAMPLES, size=len(rows), labels=names), rows


def _model(model: str, labels: Labels) -> Spec:
    from ..model.suggest.token_classifier import TokenClassifier
    from ..model.suggest.zero_shot import ZeroShot, is_gliner

    place, name = (str(path.resolve()), path.resolve().name) if (path := Path(model)).exists() else (model, model)
    if is_gliner(place):
        ZeroShot(place, dict.fromkeys(labels.ways.values(), ""), "cpu")
        return Spec(name=_name(name), kind=Kind.GLINER, model=place)
    return Spec(
        name=_name(name),
        kind=Kind.CLASSIFIER,
        model=place,
        labels=labels.shared(TokenClassifier(place, "cpu").labels, model),
    )


def _name(wanted: str) -> str:
    """A file or folder may be called as one of the built-in sources is."""
    return f"./{wanted}" if wanted in (*Kind, "model", "memory") else wanted
