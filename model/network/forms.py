"""Learned vectors for a project's own words, their affixes and their shapes. They are in neither paper."""

import zlib
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import regex
import torch
from torch import Tensor, nn

from ..devices import send
from ..presets import Preset
from .dropout import Dropout

# Saved models depend on the rows that `form_rows` gives, and on `_GAIN`.
_ROWS = 8192
_GAIN = 1.5
_REPEATS = regex.compile(r"(.)\1\1+")


def shape(word: str) -> str:
    """Capitals become A, other letters a and digits 0, and runs are cut to two: "Aaa" for "Kinase"."""
    kinds = ("A" if each.isupper() else "a" if each.isalpha() else "0" if each.isdigit() else each for each in word)
    return _REPEATS.sub(r"\1\1", "".join(kinds))


@lru_cache(maxsize=2**15)
def form_rows(word: str) -> tuple[int, ...]:
    """Forms are hashed to their rows, so no vocabulary is stored, and a continued model has room for new words."""
    lower = word.lower()
    forms = {"W": word, "w": lower, "p": lower[:3], "P": lower[:5], "s": lower[-3:], "h": shape(word)}
    return tuple(zlib.crc32((kind + form).encode(errors="surrogatepass")) % _ROWS for kind, form in forms.items())


class Forms(nn.Module):
    def __init__(self, preset: Preset) -> None:
        super().__init__()
        self.embed = nn.EmbeddingBag(_ROWS, preset.form_width, mode="sum")
        nn.init.normal_(self.embed.weight, std=0.02)
        self.dropout = Dropout(preset.form_dropout)
        self.widen = nn.Linear(preset.form_width, preset.width)

    def forward(self, words: Sequence[str]) -> Tensor:
        # (tokens,) -> (tokens, width)
        rows = send(torch.from_numpy(np.array([form_rows(word) for word in words])), self.embed.weight.device)
        kept = self.dropout(torch.ones(rows.shape, device=rows.device))
        return _GAIN * self.widen(self.embed(rows, per_sample_weights=kept))
