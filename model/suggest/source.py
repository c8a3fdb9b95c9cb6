"""What a source of spans is. To add one, write its class in this folder and list it in `catalogue.py`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from ..errors import PyramidError
from ..progress import Progress, silent
from ..text import Document, Span


class TextError(PyramidError):
    """A source's failure that the text itself may have caused, so that another text may fare better."""


class SpentError(PyramidError):
    """No call to a source is allowed until the operator says so."""


def fail(error: PyramidError) -> None:
    """What a failure leads to, unless a caller would rather go on."""
    raise error


@dataclass(frozen=True)
class Brief:
    """What a source may need to know of the project."""

    hints: Mapping[str, str]  # each label, with its description if it has one
    device: str | None = None
    instructions: str = ""
    examples: Callable[[], Sequence[Document]] = tuple
    spend: Callable[[], None] = lambda: None  # called before each request to an LLM, and raises to forbid it
    failed: Callable[[PyramidError], None] = fail  # told why a passage got no answer; it may let the work go on


class Source(Protocol):
    """Proposes spans. The scorer gives each its chance, by how the source has fared in the project."""

    @property
    def name(self) -> str: ...

    def find(self, texts: Sequence[str], progress: Progress = silent) -> list[list[Span]]:
        """The spans of each text, with scores from 0 to 1. Slow work calls `progress`, which may end it."""
