"""A model's candidate spans. Those that a worker has found ahead of the annotator are taken from the cache."""

import hashlib
from collections.abc import Sequence

from pydantic import TypeAdapter

from ..cache import digest
from ..runtime.tagger import Tagger
from ..text.spans import Span

_SPANS = TypeAdapter(list[Span])


class Finder:
    def __init__(self, tagger: Tagger, floor: float) -> None:
        self._tagger, self._cache, self._floor = tagger, tagger.cache, floor
        identity = hashlib.sha256(ascii((tagger.description, floor)).encode())
        for weights in tagger.network.state_dict().values():
            identity.update(weights.cpu().contiguous().numpy().data)
        self._key = identity.hexdigest()

    def find(self, texts: Sequence[str], keep: bool) -> list[list[Span]]:
        found = {text: _SPANS.validate_json(kept) for text in texts if (kept := self._kept(text))}
        for reading in self._tagger.read([text for text in texts if text not in found]):
            found[reading.text] = spans = self._tagger.candidates(reading, self._floor)
            if keep and self._cache:
                self._cache.put(digest(reading.text), self._key, _SPANS.dump_json(spans))
        return [found[text] for text in texts]

    def _kept(self, text: str) -> bytes | None:
        return self._cache.get(digest(text), self._key) if self._cache else None
