"""The frozen part of a model: word vectors and language models, side by side."""

import threading
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path

import torch
from torch import Tensor

from ..cache import Cache
from ..errors import PyramidError, loading
from ..presets import Preset
from ..progress import Progress, silent
from .base import Encoder, Passage
from .character_model import FlairModel
from .transformer import Transformer
from .word_vectors import WordVectors

Kind = Callable[[str, torch.device], Encoder]

_AS_PUBLISHED: Kind = partial(Transformer, check_case=False)  # for a model that was trained before that check
_loaded: dict[tuple[Kind, str, torch.device], Encoder] = {}
_loading = threading.Lock()


class Encoders:
    """The encoders that a preset names. Their vectors are joined, word vectors first."""

    def __init__(self, preset: Preset, device: torch.device, known: Sequence[str] = ()) -> None:
        """`known` are the hashes of those that a model was trained with."""
        self.device = device
        named: list[tuple[Kind, list[str]]] = [
            (WordVectors, [preset.word_vectors] if preset.word_vectors else []),
            (_first_layers(preset.encoder_layers), preset.encoders),
            (FlairModel, preset.flair),
        ]
        self.parts = {name: shared_encoder(kind, name, device) for kind, names in named for name in names}
        for name, part in self.parts.items():
            if known and isinstance(part, Transformer) and part.recased and part.hash not in known:
                self.parts[name] = shared_encoder(_AS_PUBLISHED, name, device)
        self.word_width = self.parts[preset.word_vectors].width if preset.word_vectors else 0
        self.model_width = sum(part.width for part in self.parts.values()) - self.word_width

    def lie_in(self, folder: Path) -> bool:
        """Whether any was loaded from inside this folder."""
        return any(Path(name).is_relative_to(folder.resolve()) for name in self.parts)

    def encode(
        self, passages: Sequence[Passage], cache: Cache | None = None, progress: Progress = silent
    ) -> list[Tensor]:
        """For each passage: (tokens, word width + model width)."""
        joined = [torch.empty(len(passage.tokens), 0, dtype=torch.half) for passage in passages]
        for part in self.parts.values():
            for index, vectors in enumerate(part.encode(passages, cache, progress)):
                joined[index] = torch.cat([joined[index], vectors], 1) if joined[index].numel() else vectors
        return joined


@cache
def _first_layers(layers: int) -> Kind:
    return partial(Transformer, layers=layers) if layers else Transformer


def shared_encoder(kind: Kind, name: str, device: torch.device) -> Encoder:
    """This process's one copy of an encoder, loaded on first use."""
    key = kind, name, device
    if key not in _loaded:
        if Path(name).is_absolute() and not Path(name).exists():
            raise PyramidError(f"the encoder {name} does not exist")
        with _loading, loading(f"the encoder {name}"):
            _loaded[key] = _loaded.get(key) or kind(name, device)
    return _loaded[key]
