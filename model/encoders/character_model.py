"""Flair's contextual string embeddings (Akbik et al. 2018), through the flair library."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ..errors import PyramidError
from .base import Encoder, Passage

_SETTINGS = (
    "dictionary",
    "is_forward_lm",
    "hidden_size",
    "nlayers",
    "embedding_size",
    "nout",
    "document_delimiter",
    "dropout",
    "recurrent_type",
)


class FlairModel(Encoder):
    """One direction of a character language model, named as flair names it or given as a file."""

    def __init__(self, name: str, device: torch.device) -> None:
        try:
            import flair
            from flair.embeddings import FlairEmbeddings
        except ImportError:
            raise PyramidError("flair is not installed: install this package with its extra, '.[flair]'") from None
        flair.device = device  # flair has one device for the whole process
        self._embeddings = FlairEmbeddings(_read(Path(name)) if Path(name).exists() else name)
        super().__init__(name, self._embeddings.embedding_length, self._embeddings.lm.encoder.weight)
        self._lock = threading.Lock()

    def save(self, path: Path) -> None:
        self._embeddings.lm.save(path)

    def _run(self, passages: Sequence[Passage]) -> list[Tensor]:
        from flair.data import Sentence, Token

        sentences = [Sentence([Token(word) for word in passage.words]) for passage in passages]
        with self._lock:
            self._embeddings.embed(sentences)
        return [torch.stack([token.embedding for token in sentence]) for sentence in sentences]


def _read(path: Path) -> Any:
    """Flair would unpickle the file, and so run any code in it. This admits only tensors and flair's dictionary."""
    import flair
    from flair.data import Dictionary
    from flair.models import LanguageModel

    with torch.serialization.safe_globals([Dictionary, defaultdict, dict, int]):
        state = torch.load(path, map_location="cpu", weights_only=True)
    weights = state.pop("state_dict")
    model = LanguageModel(**{name: state[name] for name in _SETTINGS if name in state}, has_decoder=False)
    model.load_state_dict({name: weight for name, weight in weights.items() if not name.startswith("decoder.")})
    return model.eval().to(flair.device)
