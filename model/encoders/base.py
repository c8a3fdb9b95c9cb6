"""What all frozen encoders have in common: what they read, and the cache."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import regex
import torch
from torch import Tensor

from ..batches import batches
from ..cache import Cache
from ..devices import Lane
from ..progress import Progress, silent
from ..text.tokens import Token

_BATCH_CHARACTERS = 4096
_STORED = np.dtype("<f2")
_LONE_SURROGATE = regex.compile(r"\p{Cs}")


class Passage(NamedTuple):
    """What an encoder reads of a segment: its tokens, with one space wherever the text has a gap."""

    text: str
    tokens: tuple[Token, ...]
    source: str  # the digest of the whole text

    @classmethod
    def of(cls, text: str, tokens: Sequence[Token], source: str = "") -> "Passage":
        passage, moved = "", []
        for index, token in enumerate(tokens):
            if index and tokens[index - 1].end < token.start:
                passage += " "
            moved.append(Token(len(passage), len(passage) + token.end - token.start))
            passage += text[token.start : token.end]
        return cls(_LONE_SURROGATE.sub("\ufffd", passage), tuple(moved), source)

    @property
    def words(self) -> list[str]:
        return [self.text[start:end] for start, end in self.tokens]


class Encoder(ABC):
    """Gives each token a vector, and is never trained. Safe to share between threads."""

    def __init__(self, name: str, width: int, embeddings: Tensor) -> None:
        self.width, self._lane = width, Lane()
        # Enough of the weights to tell this encoder from another one saved under the same name.
        self.fingerprint = hashlib.sha256(embeddings.detach()[::97].cpu().numpy().tobytes()).hexdigest()[:16]
        self._identity = f"{name}\n{self.fingerprint}\n"

    def encode(
        self, passages: Sequence[Passage], cache: Cache | None = None, progress: Progress = silent
    ) -> list[Tensor]:
        """For each passage a (tokens, width) tensor on the CPU, in half precision whether cached or not."""
        vectors: dict[Passage, Tensor] = {}
        distinct = dict.fromkeys(passages)
        for passage in distinct:
            cached = cache.get(passage.source, self._identity + passage.text) if cache else None
            if cached is not None and len(cached) == len(passage.tokens) * self.width * _STORED.itemsize:
                vectors[passage] = torch.from_numpy(np.frombuffer(cached, _STORED).astype(np.half)).view(-1, self.width)
        missing = sorted((passage for passage in distinct if passage not in vectors), key=lambda p: -len(p.text))
        for batch in batches(missing, lambda passage: len(passage.text), _BATCH_CHARACTERS):
            progress("encoding", len(vectors), len(distinct))
            for passage, encoded in zip(batch, self._lane.run(self._run, batch), strict=True):
                vectors[passage] = encoded.cpu().half()
                if cache:
                    content = vectors[passage].numpy().astype(_STORED).tobytes()
                    cache.put(passage.source, self._identity + passage.text, content)
        progress("encoding", len(vectors), len(distinct))
        return [vectors[passage] for passage in passages]

    @abstractmethod
    def save(self, path: Path) -> None:
        """Write a copy that loads by this path, with the same fingerprint."""

    @abstractmethod
    def _run(self, passages: Sequence[Passage]) -> list[Tensor]: ...
