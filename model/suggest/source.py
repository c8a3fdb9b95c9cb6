"""What a source of spans is. To add one, write its class in this folder and list it in `learning/builder.py`."""

from collections.abc import Sequence
from typing import Protocol

from ..text import Span

MODEL = "model"  # the name of the source that is the project's own model


class Source(Protocol):
    """Proposes spans. `combine.py` weighs them against each other and against what annotators have done."""

    name: str

    def find(self, texts: Sequence[str]) -> list[list[Span]]:
        """The spans of each text, with scores from 0 to 1. They may nest and cross."""
