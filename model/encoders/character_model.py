"""Flair's contextual string embeddings (Akbik et al. 2018), through the flair library."""

import threading
from collections.abc import Sequence
from pathlib import Path
from unittest.mock import patch

import torch
from torch import Tensor

from ..devices import place
from ..errors import needing
from .base import Encoder, Passage
from .flair_files import read_language_model, write_language_model

_USING_FLAIR = threading.Lock()  # flair has one device for the whole process, and each model sets it to its own


class FlairModel(Encoder):
    """One direction of a character language model, named as flair names it or given as a file."""

    def __init__(self, name: str, device: torch.device) -> None:
        with needing("flair"):
            import flair
            from flair.embeddings import FlairEmbeddings
            from flair.models import LanguageModel
        # flair finds and downloads the file of a name, but has no way to be given another reader for it.
        our_reader = patch.object(LanguageModel, "load_language_model", lambda file, **_: read_language_model(file))
        with _USING_FLAIR, our_reader:
            flair.device = torch.device("cpu")
            self._embeddings = FlairEmbeddings(Path(name) if Path(name).exists() else name)
        self._model = model = self._embeddings.lm
        weights = (weight for key, weight in model.named_parameters() if not key.startswith("decoder."))
        settings = model.dictionary.get_items(), model.is_forward_lm, model.document_delimiter
        super().__init__(name, self._embeddings.embedding_length, model.encoder.weight, weights, settings)
        place(model, device)

    def save(self, path: Path) -> None:
        write_language_model(self._model, path)

    def _run(self, passages: Sequence[Passage]) -> list[Tensor]:
        import flair
        from flair.data import Sentence, Token

        sentences = [Sentence([Token(word) for word in passage.words]) for passage in passages]
        with _USING_FLAIR:
            flair.device = self._device
            self._embeddings.embed(sentences)
            return [torch.stack([token.embedding for token in sentence]) for sentence in sentences]
