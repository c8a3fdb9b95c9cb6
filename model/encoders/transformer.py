"""Hugging Face models: the mean of the last four layers and of a token's word pieces, as in both papers."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import snapshot_download
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModel, AutoTokenizer

from ..devices import mixed_precision
from ..errors import PyramidError
from .base import Encoder, Passage

_MAX_PIECES = 512
_BATCH_PIECES = 1024  # with padding
_LAST_LAYERS = 4
_PROBE = "Zoë's IL-2 gene, 50mg."  # its word pieces show whether a tokenizer keeps case, accents and spaces


class Transformer(Encoder):
    def __init__(self, name: str, device: torch.device) -> None:
        self._tokenizer, self._model, missing = _load(name)
        self._device, config = device, self._model.config
        positions = getattr(config, "max_position_embeddings", _MAX_PIECES) - 2  # RoBERTa reserves two
        self._max_pieces = min(_MAX_PIECES, self._tokenizer.model_max_length, positions)
        # What a checkpoint lacks is made at random at each load. That is mostly the pooler, which is not used.
        weights = (each for key, each in self._model.named_parameters() if key not in missing and "pooler" not in key)
        tokenizer = sorted(self._tokenizer.get_vocab().items()), self._tokenizer(_PROBE)["input_ids"]
        settings = tokenizer, self._max_pieces, _LAST_LAYERS
        self.precision = "float16" if device.type == "cuda" else "float32"
        super().__init__(name, config.hidden_size, self._model.get_input_embeddings().weight, weights, settings)
        self._model.eval().requires_grad_(False).to(device)

    def save(self, path: Path) -> None:
        self._tokenizer.save_pretrained(path)
        self._model.save_pretrained(path)

    @torch.no_grad()
    def _run(self, passages: Sequence[Passage]) -> list[Tensor]:
        """Average the last layers, then the word pieces that overlap each token. A token with none gets zeros."""
        with mixed_precision(self._device):
            # A passage with too many word pieces overflows into further rows.
            overflow = {"truncation": True, "max_length": self._max_pieces, "return_overflowing_tokens": True}
            pieces = self._tokenizer([passage.text for passage in passages], return_offsets_mapping=True, **overflow)
            states = self._states(pieces["input_ids"])
        rows_of: list[list[int]] = [[] for _ in passages]
        for row, index in enumerate(pieces["overflow_to_sample_mapping"]):
            rows_of[index].append(row)
        encoded = []
        for passage, rows in zip(passages, rows_of, strict=True):
            offsets = [offset for row in rows for offset in pieces["offset_mapping"][row]]
            piece_start, piece_end = torch.tensor(offsets).reshape(-1, 2).T
            token_start, token_end = torch.tensor(passage.tokens).T[:, :, None]
            overlap = ((piece_start < token_end) & (piece_end > token_start)).float()  # (tokens, pieces)
            summed = overlap @ torch.cat([states[row] for row in rows])
            encoded.append(summed / overlap.sum(1, keepdim=True).clamp(min=1))
        return encoded

    def _states(self, rows: list[list[int]]) -> list[Tensor]:
        """(pieces, width) for each row. Rows of like length run together, so that a long one pads few others."""
        states = [torch.zeros(0, self.width)] * len(rows)
        waiting = sorted((row for row in range(len(rows)) if rows[row]), key=lambda row: -len(rows[row]))
        while waiting:
            count = _BATCH_PIECES // len(rows[waiting[0]])
            group, waiting = waiting[:count], waiting[count:]
            ids = [torch.tensor(rows[row]) for row in group]
            padded = pad_sequence(ids, True, self._tokenizer.pad_token_id or 0).to(self._device)
            mask = pad_sequence([torch.ones_like(each) for each in ids], True).to(self._device)
            layers = self._model(input_ids=padded, attention_mask=mask, output_hidden_states=True).hidden_states
            for row, mixed in zip(group, torch.stack(layers[-_LAST_LAYERS:]).float().mean(0).cpu(), strict=True):
                states[row] = mixed[: len(rows[row])]
        return states


def _load(name: str) -> tuple[Any, Any, list[str]]:
    """Load from a folder or an earlier download if possible, so that only the first use needs the network."""
    with suppress(Exception):  # a folder, or not downloaded yet, or only in part
        return _from_pretrained(snapshot_download(name, local_files_only=True))
    return _from_pretrained(name)


def _from_pretrained(source: str) -> tuple[Any, Any, list[str]]:
    tokenizer = AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    if not tokenizer.is_fast:
        raise PyramidError("its tokenizer gives no character offsets")
    options = {"dtype": torch.float32, "weights_only": True, "trust_remote_code": False, "output_loading_info": True}
    model, loading = AutoModel.from_pretrained(source, **options)
    return tokenizer, model, loading["missing_keys"]
