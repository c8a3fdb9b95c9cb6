"""The kinds of source that an operator can give a project, and opening one from its description."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from pydantic import BaseModel

from ..errors import PyramidError
from ..progress import Progress, silent
from ..text import Span, well_formed
from .llm import LanguageModel
from .patterns import Patterns
from .phrase_list import PhraseList
from .source import Brief, Source


class Kind(StrEnum):
    PHRASES = "phrases"
    PATTERNS = "patterns"
    CLASSIFIER = "classifier"
    GLINER = "gliner"
    LLM = "llm"
    PREDICTIONS = "predictions"  # which come with each task
    EXAMPLES = "examples"  # which are trained on, and propose nothing
    PROJECT = "project"  # the same


FAST = Kind.PHRASES, Kind.PATTERNS
SLOW = Kind.CLASSIFIER, Kind.GLINER, Kind.LLM
BORROWED = Kind.EXAMPLES, Kind.PROJECT


class Spec(BaseModel, frozen=True):
    """A source, less its phrases, patterns or examples."""

    name: str
    kind: Kind
    model: str = ""  # a name or a folder; or another project's key
    labels: dict[str, str] = {}  # the project's name for each of its labels that is used; empty if they are the same
    ignore_case: bool = False
    size: int = 0  # of its phrases, patterns or examples
    address: str = ""  # of an LLM
    budget: int = 0  # of calls to it


@dataclass(frozen=True)
class Opened:
    """A source under the name and the labels of its description. It is given only texts that UTF-8 can hold."""

    name: str
    source: Source
    labels: Mapping[str, str]

    def find(self, texts: Sequence[str], progress: Progress = silent) -> list[list[Span]]:
        found, names = self.source.find([*map(well_formed, texts)], progress), self.labels
        if not names:
            return found
        return [[replace(each, label=names[each.label]) for each in spans if each.label in names] for spans in found]


def open_source(spec: Spec, content: Any, brief: Brief) -> Opened:
    return Opened(spec.name, _open(spec, content, brief), spec.labels)


def _open(spec: Spec, content: Any, brief: Brief) -> Source:
    """Those that need torch are imported only when they are used, as that takes seconds."""
    if spec.kind is Kind.PHRASES:
        return PhraseList(content, spec.ignore_case)
    if spec.kind is Kind.PATTERNS:
        return Patterns([(pattern, label) for pattern, label in content], spec.ignore_case)
    if spec.kind is Kind.CLASSIFIER:
        from .token_classifier import TokenClassifier

        return TokenClassifier(spec.model, brief.device)
    if spec.kind is Kind.GLINER:
        from .zero_shot import ZeroShot

        return ZeroShot(spec.model, brief.hints, brief.device)
    return LanguageModel(spec.model, spec.address, _key_for(spec.address), brief)


def _key_for(address: str) -> str | None:
    """Texts go only to the address that the operator agreed to, and a key only to the address that it was set with."""
    ours = os.environ.get("OPENAI_BASE_URL", "").strip().rstrip("/")
    if ours not in ("", address):
        raise PyramidError(f"OPENAI_BASE_URL is no longer {address}: run `start-from --llm` again to use the new one")
    return (ours and os.environ.get("OPENAI_API_KEY")) or None
