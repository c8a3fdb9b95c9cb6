"""A trained model, ready to find spans."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import torch
from torch import Tensor

from .batches import batches
from .cache import Cache
from .devices import choose_device, halving, mixed_precision, send
from .encoders import Encoders
from .errors import PyramidError
from .folder import Description, read_folder, write_folder
from .network import Pyramid
from .progress import Progress, silent
from .spans import Span, without_crossing
from .tagging import to_spans
from .windows import EncodedText, Window, encode_texts

_BATCH_TOKENS = 2048
_CHARACTERS_IN_MEMORY = 100_000


class Tagger:
    """Finds nested and crossing spans in raw text. `load` and `predict` are its public interface."""

    def __init__(self, description: Description, encoders: Encoders, cache: Cache | None = None) -> None:
        self.description = description
        self.preset = preset = description.preset
        self.tags = tags = description.tags
        self.encoders = encoders
        self.cache = cache
        self.network = Pyramid(preset, encoders.word_width, encoders.model_width, len(tags)).to(encoders.device).eval()
        # Only the remedy layer can be inside an entity: (depth, classes).
        self._impossible = torch.tensor(
            [[tag.inside and layer < preset.depth - 1 for tag in tags] for layer in range(preset.depth)],
            device=encoders.device,
        )

    @classmethod
    def load(cls, path: str | Path, device: str | None = None) -> "Tagger":
        """Open a model folder, on CUDA if there is one unless `device` says otherwise."""
        description, weights = read_folder(Path(path))
        encoders = Encoders(description.preset, choose_device(device))
        for (name, part), fingerprint in zip(encoders.parts.items(), description.encoder_fingerprints, strict=False):
            if part.fingerprint != fingerprint:
                raise PyramidError(
                    f"the encoder {name} has changed since {path} was trained: restore it or train again"
                )
        tagger = cls(description, encoders)
        try:
            tagger.network.load_state_dict(weights)
        except RuntimeError:
            raise PyramidError(f"the model in {path} is damaged: its weights do not fit its settings") from None
        return tagger

    def save(self, path: Path) -> None:
        write_folder(path, self.description, self.network.state_dict())

    def predict(self, texts: Iterable[str], *, progress: Progress = silent) -> list[list[Span]]:
        """The spans of each text, sorted by position."""
        if isinstance(texts, str):
            raise TypeError("predict takes a list of texts, not one text")
        texts = list(texts)
        spans: list[list[Span]] = []
        for group in batches(texts, len, _CHARACTERS_IN_MEMORY):
            progress("predicting", len(spans), len(texts))
            spans += self.find_spans(encode_texts(group, self.encoders, self.preset, self.cache))
        progress("predicting", len(spans), len(texts))
        return spans

    @torch.no_grad()
    def find_spans(self, texts: Sequence[EncodedText]) -> list[list[Span]]:
        """Join the windows' cells into one table for each text, so that a span may run through any number of them."""
        cells: list[Tensor] = []
        for batch in batches((window for text in texts for window in text.windows), len, _BATCH_TOKENS):
            cells += halving(self._probabilities, batch)
        rows = iter(cells)
        found = [
            to_spans(torch.cat([next(rows) for _ in text.windows]), self.tags, text.tokens, self.preset.threshold)
            if text.tokens
            else []
            for text in texts
        ]
        return found if self.description.crossing else [without_crossing(spans) for spans in found]

    def _probabilities(self, windows: Sequence[Window]) -> list[Tensor]:
        return list(self.logits(windows)[0].softmax(-1).cpu().split([len(window.segment) for window in windows]))

    def logits(self, windows: Sequence[Window]) -> tuple[Tensor, Tensor | None]:
        """The network's output for the tokens of the windows' segments, without their margins."""
        lengths, device = [len(window) for window in windows], self.encoders.device
        vectors = send(torch.cat([window.vectors for window in windows]), device)
        with mixed_precision(device):
            spans, edges = self.network(vectors, [word for window in windows for word in window.words], lengths)
        rows = torch.arange(len(vectors)).split(lengths)
        own = send(torch.cat([part[window.own] for part, window in zip(rows, windows, strict=True)]), device)
        spans = spans.index_select(0, own).float().masked_fill(self._impossible, -torch.inf)
        return spans, None if edges is None else edges.index_select(0, own).float()
