"""The frozen language model: one vector for each token (LM in Cui and Joe, Eq. 2)."""

import hashlib
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import regex
import torch
from huggingface_hub import snapshot_download
from torch import Tensor
from transformers import AutoModel, AutoTokenizer

from .batches import batches
from .cache import Cache
from .errors import PyramidError, first_line
from .progress import Progress, silent
from .tokens import Token

_BATCH_CHARACTERS = 4096
_MAX_PIECES = 512
_LAST_LAYERS = 4
_LONE_SURROGATE = regex.compile(r"\p{Cs}")


class Passage(NamedTuple):
    """What the language model reads of a segment: its tokens, with one space wherever the text has a gap."""

    text: str
    tokens: tuple[Token, ...]

    @classmethod
    def of(cls, text: str, tokens: Sequence[Token]) -> "Passage":
        passage, moved = "", []
        for index, token in enumerate(tokens):
            if index and tokens[index - 1].end < token.start:
                passage += " "
            moved.append(Token(len(passage), len(passage) + token.end - token.start))
            passage += text[token.start : token.end]
        return cls(_LONE_SURROGATE.sub("\ufffd", passage), tuple(moved))


class Encoder:
    """A Hugging Face model, safe to share between threads."""

    def __init__(self, name: str, device: torch.device) -> None:
        self.device = device
        self._tokenizer, self._model = _load(name)
        self.width: int = self._model.config.hidden_size
        # Enough of the weights to tell this model from another one saved under the same name.
        sample = self._model.get_input_embeddings().weight.detach()[::97]
        self.fingerprint = hashlib.sha256(sample.numpy().tobytes()).hexdigest()[:16]
        self._identity = f"{name}\n{self.fingerprint}\n"
        self._model.eval().requires_grad_(False).to(device)
        positions = getattr(self._model.config, "max_position_embeddings", _MAX_PIECES) - 2  # RoBERTa reserves two
        self._max_pieces = min(_MAX_PIECES, self._tokenizer.model_max_length, positions)
        self._lock = threading.Lock()

    def encode(
        self, passages: Sequence[Passage], cache: Cache | None = None, progress: Progress = silent
    ) -> list[Tensor]:
        """For each passage a (tokens, width) tensor on the CPU, in half precision whether cached or not."""
        vectors: dict[Passage, Tensor] = {}
        distinct = dict.fromkeys(passages)
        for passage in distinct:
            cached = cache.get(self._identity + passage.text) if cache else None
            if cached is not None and cached.shape == (len(passage.tokens), self.width):
                vectors[passage] = cached
        missing = sorted((passage for passage in distinct if passage not in vectors), key=lambda p: -len(p.text))
        for batch in batches(missing, lambda passage: len(passage.text), _BATCH_CHARACTERS):
            progress("encoding", len(vectors), len(distinct))
            for passage, encoded in zip(batch, self._run(batch), strict=True):
                vectors[passage] = encoded
                if cache:
                    cache.put(self._identity + passage.text, encoded)
        progress("encoding", len(vectors), len(distinct))
        return [vectors[passage] for passage in passages]

    @torch.no_grad()
    def _run(self, passages: list[Passage]) -> list[Tensor]:
        """Average the last layers, then the word pieces that overlap each token. A token with none gets zeros."""
        with self._lock:
            # A passage with too many word pieces overflows into further rows.
            pieces = self._tokenizer(
                [passage.text for passage in passages],
                padding=True,
                truncation=True,
                max_length=self._max_pieces,
                return_overflowing_tokens=True,
                return_offsets_mapping=True,
                return_tensors="pt",
            )
            states = self._model(
                input_ids=pieces["input_ids"].to(self.device),
                attention_mask=pieces["attention_mask"].to(self.device),
                output_hidden_states=True,
            ).hidden_states
        mixed = torch.stack(states[-_LAST_LAYERS:]).mean(0).cpu()  # (rows, pieces, width)
        encoded = []
        for index, passage in enumerate(passages):
            rows = pieces["overflow_to_sample_mapping"] == index
            piece_start, piece_end = pieces["offset_mapping"][rows].flatten(0, 1).T
            token_start, token_end = torch.tensor(passage.tokens).T[:, :, None]
            overlap = ((piece_start < token_end) & (piece_end > token_start)).float()  # (tokens, pieces)
            encoded.append((overlap @ mixed[rows].flatten(0, 1) / overlap.sum(1, keepdim=True).clamp(min=1)).half())
        return encoded


_loaded: dict[tuple[str, torch.device], Encoder] = {}
_loading = threading.Lock()


def shared_encoder(name: str, device: torch.device) -> Encoder:
    """This process's one copy of an encoder, loaded on first use."""
    if (name, device) not in _loaded:
        with _loading:
            if (name, device) not in _loaded:
                _loaded[name, device] = Encoder(name, device)
    return _loaded[name, device]


def _load(name: str) -> tuple[Any, Any]:
    """Load from a folder or an earlier download if possible, so that only the first use needs the network."""
    if Path(name).is_absolute() and not Path(name).is_dir():
        raise PyramidError(f"the encoder's folder {name} does not exist")
    with suppress(Exception):  # not downloaded yet, or only in part
        return _from_pretrained(snapshot_download(name, local_files_only=True))
    try:
        return _from_pretrained(name)
    except Exception as error:  # transformers and the hub raise many kinds
        raise PyramidError(f"cannot load the encoder {name}: {first_line(error)}") from error


def _from_pretrained(source: str) -> tuple[Any, Any]:
    tokenizer = AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    if not tokenizer.is_fast:
        raise PyramidError("its tokenizer gives no character offsets")
    if tokenizer.pad_token is None:
        tokenizer.pad_token = tokenizer.eos_token
    tokenizer.padding_side = "right"
    return tokenizer, AutoModel.from_pretrained(source, dtype=torch.float32, trust_remote_code=False)
