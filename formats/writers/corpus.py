"""What every writer is given, and what it gives back."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from ..entries import Entry

T = TypeVar("T")

Content = bytes | dict[str, bytes]
"""Of a file, or of each file in a folder by name."""


class Corpus(NamedTuple):
    """All parts of a split at once, as they must agree in their columns, labels and tokens."""

    entries: Sequence[Entry]
    parts: Sequence[Sequence[int]]  # for each file or folder to write, its indexes into `entries`
    suffix: str  # of their names, in lower case

    def divided(self, items: Sequence[T]) -> list[list[T]]:
        """An item for each entry, sorted into the parts."""
        return [[items[index] for index in part] for part in self.parts]
