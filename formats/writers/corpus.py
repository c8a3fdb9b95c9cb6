"""What every writer is given, and what it gives back. A writer holds one text at a time, however many there are."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..entries import Entry


class Folder(NamedTuple):
    files: Iterable[tuple[str, bytes]]  # each one's name and content


Content = Iterable[bytes] | Folder
"""Of a file, piece by piece, or of a folder."""


class Corpus(NamedTuple):
    """All parts of a split at once, as they must agree in their columns, labels and tokens."""

    entries: Iterable[Entry]  # which can be gone through many times
    part_of: Sequence[int]  # for each entry, which of the files or folders it goes to
    files: int  # how many of those there are
    suffix: str  # of their names, in lower case

    def parts(self) -> list[Iterator[Entry]]:
        return [(entry for _, entry in part) for part in self.numbered_parts()]

    def numbered_parts(self) -> list[Iterator[tuple[int, Entry]]]:
        """Each entry has its number in the whole corpus, from 1."""
        return [self._numbered(part) for part in range(self.files)]

    def _numbered(self, part: int) -> Iterator[tuple[int, Entry]]:
        return ((at + 1, entry) for at, entry in enumerate(self.entries) if self.part_of[at] == part)
