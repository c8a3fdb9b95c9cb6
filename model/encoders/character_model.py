"""Flair's contextual string embeddings (Akbik et al. 2018), through the flair library."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from ..errors import PyramidError
from .base import Encoder, Passage
from .flair_files import read_language_model, write_language_model


class FlairModel(Encoder):
    """One direction of a character language model, named as flair names it or given as a file."""

    def __init__(self, name: str, device: torch.device) -> None:
        try:
            import flair
            from flair.embeddings import FlairEmbeddings
        except ImportError:
            raise PyramidError("flair is not installed: install this package with its extra, '.[flair]'") from None
        flair.device = self._device = device  # flair has one device for the whole process
        self._embeddings = FlairEmbeddings(read_language_model(Path(name)) if Path(name).exists() else name)
        model = self._embeddings.lm
        weights = (weight for key, weight in model.named_parameters() if not key.startswith("decoder."))
        settings = model.dictionary.get_items(), model.is_forward_lm, model.document_delimiter
        super().__init__(name, self._embeddings.embedding_length, model.encoder.weight, weights, settings)

    def save(self, path: Path) -> None:
        write_language_model(self._embeddings.lm, path)

    def _run(self, passages: Sequence[Passage]) -> list[Tensor]:
        from flair.data import Sentence, Token

        sentences = [Sentence([Token(word) for word in passage.words]) for passage in passages]
        self._embeddings.embed(sentences)
        return [torch.stack([token.embedding for token in sentence]) for sentence in sentences]
