"""Hugging Face models: the mean of the last four layers and of a token's word pieces, as in both papers."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModel
from transformers.models.auto.tokenization_auto import get_tokenizer_config

from ..devices import batch_budget, mixed_precision, place
from ..errors import PyramidError
from . import pretrained
from .base import Encoder, Passage

_BATCH_PIECES = 1024  # with padding
_LAST_LAYERS = 4
_UNUSED = re.compile(r"pooler|^decoder\.|^mask_emb$")  # weights that never reach our output, and may be missing
_CASED_SHARE = 0.05  # of a vocabulary's words have a capital, at the least, if it keeps case
_PROBE = "Zoë's IL-2 gene, 50mg."  # its word pieces show whether a tokenizer keeps case, accents and spaces


class Transformer(Encoder):
    """Of a model with a decoder, such as T5 or BART, only the encoder is run."""

    def __init__(self, name: str, device: torch.device, check_case: bool = True, layers: int = 0) -> None:
        self._tokenizer, self._whole, self.recased = pretrained.load(name, lambda at: _read(at, check_case, layers))
        config = self._whole.config
        self._model = self._whole.get_encoder() if config.is_encoder_decoder else self._whole
        self._max_pieces = pretrained.most_pieces(self._tokenizer, config)
        weights = (each for key, each in self._model.named_parameters() if not _UNUSED.search(key))
        tokenizer = sorted(self._tokenizer.get_vocab().items()), self._tokenizer(_PROBE)["input_ids"]
        settings = tokenizer, self._max_pieces, _LAST_LAYERS
        super().__init__(name, config.hidden_size, self._whole.get_input_embeddings().weight, weights, settings)
        place(self._model.eval().requires_grad_(False), device)

    @property
    def precision(self) -> str:
        return "float16" if self._device.type == "cuda" else "float32"

    def save(self, path: Path) -> None:
        self._tokenizer.save_pretrained(path)
        self._whole.save_pretrained(path)
        for weights in path.glob("*.safetensors"):  # that library makes them private, whatever the umask
            shutil.copymode(path / "config.json", weights)

    @torch.no_grad()
    def _run(self, passages: Sequence[Passage]) -> list[Tensor]:
        """Average the last layers, then the word pieces that overlap each token. A token with none gets zeros."""
        # A passage with too many word pieces overflows into further rows.
        overflow = {"truncation": True, "max_length": self._max_pieces, "return_overflowing_tokens": True}
        pieces = self._tokenizer([passage.text for passage in passages], return_offsets_mapping=True, **overflow)
        with mixed_precision(self._device):
            states = self._states(pieces["input_ids"])
        if not all(each.isfinite().all() for each in states):  # half precision has overflowed, as it does in T5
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
            count = batch_budget(_BATCH_PIECES, self._device) // len(rows[waiting[0]])
            group, waiting = waiting[:count], waiting[count:]
            ids = [torch.tensor(rows[row]) for row in group]
            padded = pad_sequence(ids, True, self._tokenizer.pad_token_id or 0).to(self._device)
            mask = pad_sequence([torch.ones_like(each) for each in ids], True).to(self._device)
            layers = self._model(input_ids=padded, attention_mask=mask, output_hidden_states=True).hidden_states
            for row, mixed in zip(group, torch.stack(layers[-_LAST_LAYERS:]).float().mean(0).cpu(), strict=True):
                states[row] = mixed[: len(rows[row])]
        return states


def _read(source: str, check_case: bool, layers: int) -> tuple[Any, Any, bool]:
    """The tokenizer, the model, and whether the tokenizer's handling of letter case was put right."""
    config = pretrained.read_config(source)
    if layers and layers < config.num_hidden_layers:
        config.num_hidden_layers = layers
    tokenizer = pretrained.read_tokenizer(source)
    recased = check_case and _has_wrong_case(tokenizer) and "do_lower_case" not in get_tokenizer_config(source)
    if recased:
        tokenizer = pretrained.read_tokenizer(source, do_lower_case=False)
    model, absent = pretrained.read_model(AutoModel, source, config)
    if missing := [key for key in absent if not _UNUSED.search(key)]:
        raise PyramidError(f"its checkpoint lacks {len(missing)} weights, such as {missing[0]}, which would be random")
    return tokenizer, model, recased


def _has_wrong_case(tokenizer: Any) -> bool:
    """A BERT tokenizer without settings lower-cases, even if its vocabulary has capitals, as BioBERT's does."""
    if not getattr(tokenizer, "do_lower_case", False):
        return False
    words = [piece for piece in tokenizer.get_vocab() if piece.isascii() and piece.isalpha()]
    return sum(not word.islower() for word in words) > _CASED_SHARE * len(words)
