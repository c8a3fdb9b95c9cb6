"""Giving spans their likeliest concepts, from a vocabulary and from the links that annotators have made."""

import copy
import json
from collections.abc import Hashable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from ..errors import DamagedError, first_line
from ..text.spans import Span
from . import ranker
from .candidates import Features, Query, candidates, queries_of
from .ngrams import folded, grams_of, hashed, numbers_in
from .precedents import NO_CONCEPT, Precedent, Precedents
from .vocabulary import Vocabulary, name_and_id

SHOWN = 5  # candidates for a span: as many as an annotator will read

_PRECEDENTS, _VOCABULARY = "precedents.json", "vocabulary"


class Mention(NamedTuple):
    """An annotated link. The concept is an id, or as it was typed. It is None if a suggested one was taken away."""

    text: str
    span: Span
    concept: str | None


class Candidate(NamedTuple):
    id: str
    name: str
    chance: float


class Linker:
    """It never changes. With no vocabulary, the ids that annotators have typed are the vocabulary."""

    def __init__(self, vocabulary: Vocabulary | None) -> None:
        self.vocabulary = vocabulary
        self._listed = Vocabulary.build([]) if vocabulary is None else vocabulary
        self._precedents = Precedents(self._listed.index)

    def learned(self, changes: Mapping[Hashable, Sequence[Mention]]) -> Self:
        """A linker in which each key has these mentions in place of its earlier ones. Give the oldest key first."""
        linker = copy.copy(self)
        linker._precedents = self._precedents.changed(
            {key: tuple(self._precedents_of(each)) for key, each in changes.items()}
        )
        return linker

    def link(self, text: str, spans: Sequence[Span]) -> list[list[Candidate]]:
        """The likeliest concepts of each span, in order. Give all of a text's spans, as one may define another."""
        queries = queries_of(text, spans)
        found = {query: self._ranked(query) for query in set(queries)}
        return [[*found[query]] for query in queries]

    def features(self, query: Query) -> dict[str, Features]:
        """Those of each candidate, by its id."""
        return candidates(query, self._listed, self._precedents)

    def save(self, folder: Path) -> None:
        """No annotated phrase is spelled out, so a typed name that is one is left out."""
        folder.mkdir(parents=True, exist_ok=True)
        if self.vocabulary is not None:
            self.vocabulary.save(folder / _VOCABULARY)

        def row(each: Precedent) -> list[Any]:
            name = "" if hashed(folded(each.name)) in self._precedents.by_phrase else each.name
            return [each.phrase, each.grams.tolist(), sorted(each.numbers), each.label, each.concept, name]

        by_task = self._precedents.by_task.items()
        tasks = [[key if isinstance(key, str) else None, [*map(row, own)]] for key, own in by_task]
        (folder / _PRECEDENTS).write_text(json.dumps({"has_vocabulary": self.vocabulary is not None, "tasks": tasks}))

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Only keys that are strings have been kept, so only their mentions can be replaced."""

        def precedent(phrase: int, grams: list[int], numbers: list[int], *rest: str) -> Precedent:
            return Precedent(phrase, np.array(grams, np.int32), frozenset(numbers), *rest)

        try:
            saved = json.loads((folder / _PRECEDENTS).read_bytes())
            linker = cls(Vocabulary.load(folder / _VOCABULARY) if saved["has_vocabulary"] else None)
            tasks = {key or object(): tuple(precedent(*row) for row in rows) for key, rows in saved["tasks"]}
            linker._precedents = linker._precedents.changed(tasks)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise DamagedError(f"the links in {folder} are damaged: {first_line(error)}") from error
        return linker

    def _precedents_of(self, mentions: Sequence[Mention]) -> Iterator[Precedent]:
        for text in dict.fromkeys(each.text for each in mentions):
            own = [each for each in mentions if each.text == text]
            queries = queries_of(text, [each.span for each in own])
            rows = [row for at, each in zip(queries, own, strict=True) for row in self._taught(at, each.concept)]
            for (key, phrase, *rest), grams in zip(rows, grams_of([row[1] for row in rows]), strict=True):
                yield Precedent(hashed(key), grams, numbers_in(phrase), *rest)

    def _taught(self, query: Query, typed: str | None) -> Iterator[tuple[str, ...]]:
        """The key and the phrase of each precedent that a mention sets, and its other fields."""
        if typed is None:
            name, id, spelling = "", NO_CONCEPT, ""
        elif self.vocabulary is None:
            (name, id), spelling = name_and_id(typed), " ".join(query.written.split())
        else:
            concept = self.vocabulary.resolve(typed)
            name, id, spelling = "", concept.id if concept else "", ""
        if (id or typed is None) and query.written.strip():
            for phrase in dict.fromkeys([query.written, query.phrase]):
                yield folded(phrase), phrase, query.label, id, name, spelling
            if name:  # a spelling of the concept, under a key that no span has, so that it overrules no correction
                yield f" {folded(name)}", name, query.label, id

    def _ranked(self, query: Query) -> list[Candidate]:
        weights = ranker.shipped(ranker.TYPED if self.vocabulary is None else ranker.LISTED)
        latest = self._precedents.latest(hashed(folded(query.phrase)), query.label)
        chances = ranker.chances(self.features(query), latest, weights)
        best = sorted((id for id in chances if id != NO_CONCEPT), key=lambda id: -chances[id])[:SHOWN]
        return [Candidate(id, self._name_of(id), chances[id]) for id in best]

    def _name_of(self, id: str) -> str:
        concept = self._listed.get(id)
        return concept.name if concept else self._precedents.name_of(id)
