"""What every frozen encoder has: the passages that it reads, a hash that it is known by, and the cache."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ..batches import batches
from ..cache import Cache, digest
from ..devices import InferenceThread, batch_budget, device_of
from ..errors import PyramidError
from ..progress import Progress, silent
from ..text import Token, well_formed

_BATCH_CHARACTERS = 4096
_STORED = np.dtype("<f2")
_LARGEST = float(np.finfo(_STORED).max)


class Passage(NamedTuple):
    """What an encoder reads of a segment: its tokens, with one space wherever the text has a gap."""

    text: str
    tokens: tuple[Token, ...]
    source: str  # the digest of the whole text
    is_cut: bool = False  # whether that text has tokens which are parts of words

    @classmethod
    def of(cls, text: str, tokens: Sequence[Token], source: str = "", is_cut: bool = False) -> "Passage":
        passage, moved = "", []
        for index, token in enumerate(tokens):
            if index and tokens[index - 1].end < token.start:
                passage += " "
            moved.append(Token(len(passage), len(passage) + token.end - token.start))
            passage += text[token.start : token.end]
        return cls(well_formed(passage), tuple(moved), source, is_cut)

    @property
    def key(self) -> str:
        """All that its vectors depend on. Without cuts, the tokens follow from the text."""
        return f"{self.text}\n{[token.start for token in self.tokens]}" if self.is_cut else self.text

    @property
    def words(self) -> list[str]:
        return [self.text[start:end] for start, end in self.tokens]


class Encoder(ABC):
    """Gives each token a vector, and is never trained. A subclass's `_run` is called by one thread at a time."""

    _model: nn.Module  # what `_run` runs

    def __init__(self, name: str, width: int, embeddings: Tensor, weights: Iterable[Tensor], settings: object) -> None:
        """`weights` and `settings` are all that decides the output, apart from the precision of the arithmetic."""
        self._name, self.width, self._thread = name, width, InferenceThread()
        # Sorted, because a library's next release may name or order the same weights differently.
        self.hash = digest(ascii((sorted(map(_hash, weights)), settings)))
        self.fingerprint = _hash(embeddings[::97])[:16]  # what a model folder of format 1 has in place of the hash

    @property
    def precision(self) -> str:
        return "float32"

    @property
    def _device(self) -> torch.device:
        return device_of(self._model)

    def encode(
        self, passages: Sequence[Passage], cache: Cache | None = None, progress: Progress = silent
    ) -> list[Tensor]:
        """For each passage a (tokens, width) tensor on the CPU, in half precision whether cached or not."""
        vectors: dict[Passage, Tensor] = {}
        distinct, key = dict.fromkeys(passages), self._cache_key()
        for passage in distinct:
            cached = cache.get(passage.source, key + passage.key) if cache else None
            if cached is not None and len(cached) == len(passage.tokens) * self.width * _STORED.itemsize:
                vectors[passage] = torch.from_numpy(np.frombuffer(cached, _STORED).astype(np.half)).view(-1, self.width)
        missing = sorted((passage for passage in distinct if passage not in vectors), key=lambda p: -len(p.text))
        for batch in batches(missing, lambda passage: len(passage.text), batch_budget(_BATCH_CHARACTERS, self._device)):
            progress("encoding", len(vectors), len(distinct))
            for passage, encoded in zip(batch, self._thread.run(self._run, batch, self._model), strict=True):
                vectors[passage] = encoded.cpu().clamp(-_LARGEST, _LARGEST).half()
                if not encoded.isfinite().all():
                    raise PyramidError(f"the encoder {self._name} gives numbers that are not finite: it may be damaged")
                if cache:
                    content = vectors[passage].numpy().astype(_STORED).tobytes()
                    cache.put(passage.source, self._cache_key() + passage.key, content)
        progress("encoding", len(vectors), len(distinct))
        return [vectors[passage] for passage in passages]

    def _cache_key(self) -> str:
        return f"{self._name}\n{self.hash} {self.precision}\n"

    @abstractmethod
    def save(self, path: Path) -> None:
        """Write a copy that loads by this path, with the same hash."""

    @abstractmethod
    def _run(self, passages: Sequence[Passage]) -> list[Tensor]: ...


def _hash(weights: Tensor) -> str:
    return hashlib.sha256(weights.detach().cpu().contiguous().numpy().data).hexdigest()
