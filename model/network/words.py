"""The trained half of both papers' encoder: one vector for each token (Wang et al., Eq. 1-4; Cui and Joe, Eq. 1-2)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ..devices import send
from ..presets import Preset
from .dropout import Dropout
from .forms import Forms
from .lstm import BiLSTM
from .packing import Packing

# Code points share embeddings modulo this, so no alphabet is stored. Latin, Greek, Cyrillic and Arabic lie below it.
_CHARACTERS = 2048
_ENDS = 16  # of a longer word, so many characters at each end are read


def _ends(word: str) -> str:
    return word[:_ENDS] + word[_ENDS:][-_ENDS:]


class Spelling(nn.Module):
    """The last state of each direction of an LSTM over a word's characters (Wang et al., Eq. 1)."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.embed = nn.Embedding(_CHARACTERS, width)
        self.dropout = Dropout(dropout)
        self.lstm = BiLSTM(width, width)

    def forward(self, words: Sequence[str]) -> Tensor:
        # (tokens,) -> (tokens, width)
        device = self.embed.weight.device
        # A word that recurs is read once, unless each occurrence is to have its own dropout.
        keys = [*enumerate(words)] if self.training and self.dropout.p else [(0, word) for word in words]
        rows = {key: row for row, key in enumerate(dict.fromkeys(keys))}
        spellings = [_ends(word) for _, word in rows]
        characters = send(torch.tensor([ord(each) % _CHARACTERS for each in "".join(spellings)]), device)
        lengths = [len(spelling) for spelling in spellings]
        rightward, leftward = self.lstm(self.dropout(self.embed(characters)), Packing.of(lengths, device)).chunk(2, -1)
        sizes, word_rows = torch.tensor(lengths), torch.tensor([rows[key] for key in keys])
        first, last = (send(ends[word_rows], device) for ends in (sizes.cumsum(0) - sizes, sizes.cumsum(0) - 1))
        return torch.cat([rightward.index_select(0, last), leftward.index_select(0, first)], -1)


class WordReader(nn.Module):
    mean: Tensor
    deviation: Tensor

    def __init__(self, preset: Preset, word_width: int, model_width: int) -> None:
        super().__init__()
        self.widths = [word_width, model_width]
        # A few dimensions of a language model's output dwarf the rest, so training may set these to standardise it.
        self.register_buffer("mean", torch.zeros(model_width))
        self.register_buffer("deviation", torch.ones(model_width))
        self.dropout = Dropout(preset.dropout)
        self.spelling = Spelling(preset.character_width, preset.character_dropout) if preset.character_width else None
        self.unknown = nn.Parameter(0.1 * torch.randn(word_width)) if word_width else None
        static_width = preset.character_width + word_width
        self.sequence = BiLSTM(static_width, preset.width) if static_width else None
        joined_width = (preset.width if static_width else 0) + model_width
        self.reduce = nn.Linear(joined_width, preset.width) if model_width or preset.always_reduce else None
        self.forms = Forms(preset) if preset.form_width else None

    def forward(self, vectors: Tensor, words: Sequence[str], packing: Packing) -> Tensor:
        # (tokens, word width + model width) -> (tokens, width)
        looked_up, modelled = vectors.float().split(self.widths, -1)
        joined = (modelled - self.mean) / self.deviation
        if self.sequence is not None:
            static = [] if self.spelling is None else [self.spelling(words)]
            if self.unknown is not None:
                static.append(torch.where(looked_up.any(-1, keepdim=True), looked_up, self.unknown))  # Eq. 2
            joined = torch.cat([self.sequence(self.dropout(torch.cat(static, -1)), packing), joined], -1)  # Eq. 3
        tokens = joined if self.reduce is None else self.reduce(self.dropout(joined))  # Eq. 4
        return tokens if self.forms is None else tokens + self.forms([*map(_ends, words)])
