"""Word vectors from a GloVe or word2vec file, text or binary (Wang et al., Eq. 2)."""

import codecs
import mmap
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ..cache import Cache
from ..errors import PyramidError
from ..progress import Progress, silent
from .base import Encoder, Passage

Entry = tuple[bytes, np.ndarray]


class WordVectors(Encoder):
    """A word that the file lacks, also in lower case, gets zeros: the network puts its trained vector there."""

    def __init__(self, name: str, device: torch.device) -> None:
        vectors: dict[str, np.ndarray] = {}
        for word, vector in _read(Path(name)):
            vectors.setdefault(word.decode(errors="replace"), vector.astype(np.float16))
        if not vectors:
            raise PyramidError("it holds no vectors")
        self._rows = {word: row for row, word in enumerate(vectors)}
        self._table = torch.from_numpy(np.stack([*vectors.values(), np.zeros(len(vector), np.float16)]))
        if not self._table.isfinite().all():
            raise PyramidError("it holds numbers that are not finite or are too large")
        super().__init__(name, len(vector), self._table, [self._table], list(vectors))
        self._file = name

    def save(self, path: Path) -> None:
        shutil.copyfile(self._file, path)

    def encode(
        self, passages: Sequence[Passage], cache: Cache | None = None, progress: Progress = silent
    ) -> list[Tensor]:
        return self._run(list(passages))  # a look-up is quicker than the cache

    def _run(self, passages: Sequence[Passage]) -> list[Tensor]:
        rows = self._rows
        return [self._table[[rows.get(word, rows.get(word.lower(), -1)) for word in each.words]] for each in passages]


def _read(path: Path) -> Iterator[Entry]:
    """word2vec files begin with the number of words and their width, and GloVe files with the first word."""
    if not path.stat().st_size:
        return
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        start = len(codecs.BOM_UTF8) if content[:3] == codecs.BOM_UTF8 else 0
        content.seek(start)
        first = content.readline().split()
        if len(first) != 2 or not all(field.isdigit() for field in first):
            content.seek(start)
            yield from _read_text(content, len(first) - 1, first_line=1)
            return
        count, width = map(int, first)
        start = content.tell()
        is_text = _parse(content.readline(), width) is not None
        content.seek(start)
        yield from _read_text(content, width, first_line=2) if is_text else _read_binary(content, count, width)


def _read_text(content: mmap.mmap, width: int, first_line: int) -> Iterator[Entry]:
    for number, line in enumerate(iter(content.readline, b""), first_line):
        if entry := _parse(line, width):
            yield entry
        elif line.strip():
            raise PyramidError(f"line {number} is not a word followed by {max(width, 1)} numbers")


def _parse(line: bytes, width: int) -> Entry | None:
    """Split from the right, as a few of GloVe's words have spaces in them."""
    fields = line.rsplit(maxsplit=max(width, 1))
    try:
        return (fields[0], np.array(fields[1:], np.float32)) if len(fields) == width + 1 > 1 else None
    except ValueError:
        return None


def _read_binary(content: mmap.mmap, count: int, width: int) -> Iterator[Entry]:
    for number in range(1, count + 1):
        space = content.find(b" ")
        if space < 0 or space + 1 + 4 * width > len(content):
            raise PyramidError(f"it ends in word {number} of the {count} that its first line promises")
        word = content.read(space + 1 - content.tell()).strip()
        yield word, np.frombuffer(content.read(4 * width), "<f4")
