"""The flags that name sources of spans, for `start-from` and `simulate`, and the sources that they describe."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from ..backend.labelstudio.client import check_address
from ..formats import sources
from ..formats.hints import NO_HINTS, Hints
from ..formats.sources import Labels
from ..model import constants
from ..model.errors import PyramidError
from ..model.suggest.catalogue import Kind, Spec

Model = Annotated[str | None, Option(help="A Hugging Face token classifier or a GLiNER model, by name or folder.")]
Phrases = Annotated[
    list[Path] | None, Option(help="A glossary: a table of phrases and labels, or spaCy's patterns. May be repeated.")
]
Patterns = Annotated[
    list[Path] | None, Option(help="A table of regular expressions, with columns pattern and label. May be repeated.")
]
Vocabulary = Annotated[
    Path | None, Option(metavar="FILE", help="The concepts to link spans to: a table with columns id and name, or OBO.")
]
Examples = Annotated[Path | None, Option(help="A labelled file to train on, besides the annotations.")]
Llm = Annotated[str | None, Option(help="The name of an LLM at OPENAI_BASE_URL. The tasks' texts will be sent there.")]
Budget = Annotated[int, Option(min=1, max=10**9, help="How many calls to the LLM are allowed.")]
IgnoreCase = Annotated[bool, Option("--ignore-case", help="Match phrases and patterns in any letter case.")]
Map = Annotated[
    list[str] | None,
    Option("--map", metavar="OLD=NEW", help="Rename a label of the source. OLD= leaves it out. May be repeated."),
]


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
        yield from (sources.glossary(path, labels, self.ignore_case) for path in self.phrases or ())
        yield from (sources.patterns(path, labels, self.ignore_case) for path in self.patterns or ())
        if self.examples:
            yield sources.examples(self.examples, labels, self.hints)
        if self.model:
            yield _model(self.model, labels), None
        if self.llm:
            if not (address := os.environ.get("OPENAI_BASE_URL")):
                raise PyramidError("set OPENAI_BASE_URL to the address of the LLM's server, which mostly ends in /v1")
            check_address(address := address.strip().rstrip("/"), "OPENAI_BASE_URL")  # kept as it is, to be compared
            yield Spec(name=Kind.LLM, kind=Kind.LLM, model=self.llm, address=address, budget=self.budget), None


def _model(model: str, labels: Labels) -> Spec:
    from ..model.suggest.token_classifier import TokenClassifier
    from ..model.suggest.zero_shot import ZeroShot, is_gliner

    place, name = (str(path.resolve()), path.resolve().name) if (path := Path(model)).exists() else (model, model)
    if is_gliner(place):
        ZeroShot(place, dict.fromkeys(labels.ways.values(), ""), "cpu")
        return Spec(name=sources.source_name(name), kind=Kind.GLINER, model=place)
    return Spec(
        name=sources.source_name(name),
        kind=Kind.CLASSIFIER,
        model=place,
        labels=labels.shared(TokenClassifier(place, "cpu").labels, model),
    )
