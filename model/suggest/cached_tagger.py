"""The project's model as a source of spans."""

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pydantic import TypeAdapter

from ..cache import digest
from ..progress import Progress, silent
from ..scoring.features import MODEL
from ..text import Span

if TYPE_CHECKING:  # `status` imports this module, and must not wait for torch
    from ..runtime.tagger import Tagger

_SPANS = TypeAdapter(list[Span])


class CachedTagger:
    """A worker stores the spans of the tasks that come next, so the web process need not run the network for them."""

    name = MODEL

    def __init__(self, tagger: "Tagger") -> None:
        self.tagger = tagger
        self._cache = tagger.cache if tagger.description.weights_sha256 else None  # else the key tells no two apart
        self._key = digest(ascii((tagger.description, tagger.calibration.lowest)))

    def find(self, texts: Sequence[str], progress: Progress = silent) -> list[list[Span]]:
        stored = ((text, self._cache and self._cache.get(digest(text), self._key)) for text in texts)
        found = {text: _SPANS.validate_json(spans) for text, spans in stored if spans}
        missing = [text for text in texts if text not in found]
        found |= {each.text: self.tagger.propose(each) for each in self.tagger.read(missing, progress)}
        return [found[text] for text in texts]

    def without_cache(self) -> "CachedTagger":
        other = copy.copy(self)
        other.tagger = copy.copy(self.tagger)
        other._cache = other.tagger.cache = None
        return other

    def store(self, text: str, spans: list[Span]) -> None:
        if self._cache:
            self._cache.put(digest(text), self._key, _SPANS.dump_json(spans))
