"""Finding the names that are spelled most like a phrase, by the cosine of their character trigrams under IDF."""

import hashlib
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np
import regex

from ..text.phrases import plain
from ..text.tokens import well_formed

BUCKETS = 2**20  # that trigrams are hashed into: few collide, even in Chinese
BATCH = 50_000  # names that are hashed at a time, which bounds the memory

_WORD = regex.compile(r"[\p{L}\p{M}]+|\p{N}+")
_is_number = regex.compile(r"\p{N}+|\p{Ll}|[ivx]+").fullmatch

Grams = np.ndarray
"""The hashes of a phrase's trigrams, each once and in order of size, as int32."""


def folded(phrase: str) -> str:
    """The spelling under which two phrases are the same."""
    return " ".join(plain(phrase).casefold().split())


def words_in(phrase: str) -> list[str]:
    """Signs count only in a phrase that has nothing else."""
    return _WORD.findall(plain(phrase).casefold()) or well_formed(phrase).split()


def numbers_in(phrase: str) -> frozenset[int]:
    """The hashes of what tells "type 2" from "type 3", "II" or "B", and weighs too little as a trigram."""
    return frozenset(hashed(word) for word in words_in(phrase) if _is_number(word))


def hashed(key: str) -> int:
    return int.from_bytes(hashlib.blake2b(key.encode(errors="replace"), digest_size=8).digest(), signed=True)


def grams_of(phrases: Sequence[str]) -> Iterator[Grams]:
    for first in range(0, len(phrases), BATCH):
        table = _vectorizer().transform(" ".join(words_in(each)) for each in phrases[first : first + BATCH])
        yield from np.split(table.indices, table.indptr[1:-1])


@cache
def _vectorizer() -> Any:
    from sklearn.feature_extraction.text import HashingVectorizer  # which takes a second, and only linking needs it

    return HashingVectorizer(
        analyzer="char_wb", ngram_range=(3, 3), lowercase=False, n_features=BUCKETS, binary=True, norm=None
    )


class Index(NamedTuple):
    """For each trigram, the names that have it."""

    grams: np.ndarray
    starts: np.ndarray  # of each trigram's run in `names`
    names: np.ndarray
    lengths: np.ndarray  # of each name's vector

    @classmethod
    def build(cls, names: Iterable[Grams], rarity: Callable[[Grams], np.ndarray] | None = None) -> Self:
        """Trigrams weigh by their `rarity`, which by default is that among these names."""
        from scipy import sparse

        cells, ends = array("i"), array("i", [0])
        for each in names:
            cells.frombytes(each.tobytes())
            ends.append(len(cells))
        by_name = sparse.csr_array((np.ones(len(cells), bool), cells, ends), (len(ends) - 1, BUCKETS))
        by_gram = by_name.tocsc()
        grams = np.flatnonzero(np.diff(by_gram.indptr)).astype(np.int32)
        index = cls(grams, np.append(by_gram.indptr[grams], len(cells)), by_gram.indices, np.ones(len(ends) - 1))
        squares = np.zeros(BUCKETS, np.float32)
        squares[grams] = (rarity or index.rarity)(grams) ** 2
        return index._replace(lengths=np.sqrt(by_name @ squares).clip(1))

    def rarity(self, grams: Grams) -> np.ndarray:
        first, stop = self._runs(grams)
        return (1 + np.log((1 + len(self.lengths)) / (1 + stop - first))).astype(np.float32)

    def cosines(self, grams: Grams, rarity: np.ndarray) -> np.ndarray:
        """Of one phrase with each name."""
        sums = np.zeros(len(self.lengths), np.float32)
        for first, stop, weight in zip(*self._runs(grams), rarity**2 / np.linalg.norm(rarity), strict=True):
            np.add.at(sums, self.names[first:stop], weight)
        return sums / self.lengths

    def _runs(self, grams: Grams) -> tuple[np.ndarray, np.ndarray]:
        return self.starts[self.grams.searchsorted(grams)], self.starts[self.grams.searchsorted(grams, "right")]


def highest(cosines: np.ndarray, count: int) -> list[int]:
    """The places of the highest, in order. One that is under a third of the best is of no use."""
    places = np.flatnonzero(cosines > cosines.max(initial=0) / 3)
    if len(places) > count:
        places = places[cosines[places] >= np.partition(cosines[places], -count)[-count]]
    return places[np.argsort(-cosines[places], kind="stable")[:count]].tolist()
