"""The frozen part of a model: word vectors and language models, side by side.

Fine-tuning them would gain a few points of F1. Frozen, their output can be cached, and a model trains in seconds.
"""

import threading
from collections.abc import Callable, Sequence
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

_loaded: dict[tuple[object, ...], Encoder] = {}
_loading = threading.Lock()


class Encoders:
    """The encoders that a preset names. Their vectors are joined, word vectors first."""

    def __init__(self, preset: Preset, device: torch.device, known: Sequence[str] = ()) -> None:
        """`known` are the hashes of those that a model was trained with."""
        self.device = device
        self.parts = {name: shared_encoder(WordVectors, name, device) for name in filter(None, [preset.word_vectors])}
        for name in preset.encoders:
            part = shared_encoder(Transformer, name, device, layers=preset.encoder_layers)
            if known and isinstance(part, Transformer) and part.recased and part.hash not in known:
                part = shared_encoder(Transformer, name, device, check_case=False)  # as the model was trained
            self.parts[name] = part
        self.parts |= {name: shared_encoder(FlairModel, name, device) for name in preset.flair}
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


def shared_encoder(kind: Callable[..., Encoder], name: str, device: torch.device, **options: int) -> Encoder:
    """This process's one copy of an encoder, loaded on first use."""
    key = kind, name, device, *options.items()
    if key not in _loaded:
        if (Path(name).is_absolute() or name.startswith((".", "~"))) and not Path(name).exists():  # no hub has such
            raise PyramidError(f"the encoder {name} does not exist")
        with _loading, loading(f"the encoder {name}"):
            _loaded[key] = _loaded.get(key) or kind(name, device, **options)
    return _loaded[key]
