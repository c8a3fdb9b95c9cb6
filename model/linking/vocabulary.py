"""The concepts that spans are linked to, kept in arrays that are mapped from disk."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from ..errors import DamagedError, PyramidError, first_line
from .ngrams import Index, folded, grams_of, hashed

MAX_NAMES = 1_000_000  # with synonyms: their index still fits in memory beside the encoder

_ARRAYS = ("fingerprint", "records", "record_starts", "name_starts", "by_id", "by_alt_id", "by_name", *Index._fields)


@dataclass(frozen=True)
class Concept:
    id: str
    name: str
    synonyms: tuple[str, ...] = ()
    alt_ids: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return self.name, *self.synonyms


def name_and_id(typed: str) -> tuple[str, str]:
    """The parts of `Name [ID]`. Anything else is taken for an id, and has no name, as `IL[2]` is."""
    name, bracket, rest = f" {typed.strip()}".rpartition(" [")
    if bracket and rest.endswith("]") and rest[:-1].strip():
        return name.strip(), rest[:-1].strip()
    return "", typed.strip()


class Vocabulary:
    """Concepts have *places*, in the order given, and their names are numbered in the same order."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._arrays = arrays
        self.index = Index(*(arrays[name] for name in Index._fields))
        self.fingerprint = arrays["fingerprint"].tobytes().hex()

    @classmethod
    def build(cls, concepts: Iterable[Concept]) -> Self:
        concepts = list(concepts)
        names = [name for each in concepts for name in each.names]
        if len(names) > MAX_NAMES:
            raise PyramidError(f"a vocabulary may have up to {MAX_NAMES:,} names, and this one has {len(names):,}")
        if twice := [id for id, count in Counter(each.id for each in concepts).items() if count > 1]:
            raise PyramidError(f"two concepts have the id {twice[0]!r}; give one concept all the names, as synonyms")
        arrays = Index.build(grams_of(names))._asdict()
        records = [json.dumps([each.id, each.name, each.synonyms, each.alt_ids]).encode() for each in concepts]
        arrays["records"] = np.frombuffer(b"".join(records), np.uint8)
        arrays["fingerprint"] = np.frombuffer(hashlib.blake2b(arrays["records"], digest_size=16).digest(), np.uint8)
        arrays["record_starts"] = np.cumsum([0, *map(len, records)])
        arrays["name_starts"] = np.cumsum([0, *(len(each.names) for each in concepts)])
        arrays["by_id"] = _lookup([each.id] for each in concepts)
        arrays["by_alt_id"] = _lookup(each.alt_ids for each in concepts)
        arrays["by_name"] = _lookup(each.names for each in concepts)
        return cls(arrays)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, array in self._arrays.items():
            (folder / f"{name}.npy").unlink(missing_ok=True)  # as a process may have mapped it
            np.save(folder / f"{name}.npy", array)

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            return cls({name: np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r")) for name in _ARRAYS})
        except (OSError, ValueError, EOFError) as error:
            raise DamagedError(f"the vocabulary in {folder} is damaged: {first_line(error)}") from error

    def __len__(self) -> int:
        return len(self._arrays["record_starts"]) - 1

    def __iter__(self) -> Iterator[Concept]:
        return map(self.at, range(len(self)))

    def at(self, place: int) -> Concept:
        start, end = self._arrays["record_starts"][place : place + 2]
        id, name, synonyms, alt_ids = json.loads(self._arrays["records"][start:end].tobytes())
        return Concept(id, name, tuple(synonyms), tuple(alt_ids))

    def get(self, id: str) -> Concept | None:
        """By its id, or else by an alt_id, in any letter case. Of several that list an alt_id, the first has it."""
        with_id = self._found("by_id", id)
        exact = [each for each in with_id if each.id == id.strip()]
        return next(iter(exact or with_id or self._found("by_alt_id", id)), None)

    def resolve(self, typed: str) -> Concept | None:
        """The concept that an annotator means by an id, an alt_id, `Name [ID]` or a listed name."""
        if concept := self.get(typed) or self.get(name_and_id(typed)[1]):
            return concept
        found = self._found("by_name", typed)
        if len(found) > 1:
            found = [each for each in found if folded(each.name) == folded(typed)]
        return found[0] if len(found) == 1 else None

    def owners(self, names: list[int]) -> list[int]:
        """The places of the concepts that have the names with these numbers."""
        return (self._arrays["name_starts"].searchsorted(names, "right") - 1).tolist()

    def names_of(self, place: int) -> slice:
        """The numbers of a concept's names."""
        return slice(*self._arrays["name_starts"][place : place + 2])

    def places_named(self, name: str) -> list[int]:
        return self._places("by_name", name)

    def place_of(self, id: str) -> int | None:
        return next((place for place in self._places("by_id", id) if self.at(place).id == id), None)

    def _found(self, lookup: str, key: str) -> list[Concept]:
        return [*map(self.at, self._places(lookup, key))]

    def _places(self, lookup: str, key: str) -> list[int]:
        hashes, places = self._arrays[lookup]
        wanted = hashed(folded(key))
        return places[hashes.searchsorted(wanted) : hashes.searchsorted(wanted, "right")].tolist()


def _lookup(keys_of_each: Iterable[Iterable[str]]) -> np.ndarray:
    """Two rows: the keys' hashes in order, and the place of the concept that has each."""
    pairs = ((hashed(key), place) for place, keys in enumerate(keys_of_each) for key in {*map(folded, keys)})
    table = np.fromiter(pairs, np.dtype((np.int64, 2)))
    return np.ascontiguousarray(table[np.argsort(table[:, 0], kind="stable")].T)
