"""Giving spans their likeliest concepts, from a vocabulary and from the links that annotators have made."""

import copy
import json
import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from ..errors import DamagedError, first_line
from ..text.spans import Span
from .abbreviations import abbreviations_in, spelled_out
from .links import Link, Links
from .ngrams import folded, grams_of, hashed, highest
from .vocabulary import Vocabulary, name_and_id

SHOWN = 5  # candidates for a span: as many as an annotator will read
LATEST_SHARE = 0.6  # of the chance goes to the concept that a phrase was last given: over half, so a correction shows

_LINKS, _VOCABULARY = "links.json", "vocabulary"


class Mention(NamedTuple):
    """An annotated link. The concept is an id, or as it was typed."""

    text: str
    span: Span
    concept: str


class Candidate(NamedTuple):
    id: str
    name: str
    chance: float


class Linker:
    """It never changes. With no vocabulary, the ids that annotators have typed are the vocabulary."""

    def __init__(self, vocabulary: Vocabulary | None) -> None:
        self.vocabulary = vocabulary
        self._listed = Vocabulary.build([]) if vocabulary is None else vocabulary
        self._texts: dict[Hashable, tuple[Link, ...]] = {}

    def learned(self, changes: Mapping[Hashable, Sequence[Mention]]) -> Self:
        """A linker in which each key has these mentions in place of its earlier ones. Give the oldest key first."""
        linker = copy.copy(self)
        vars(linker).pop("_links", None)
        linker._texts = {key: links for key, links in self._texts.items() if key not in changes}
        linker._texts |= {key: links for key, each in changes.items() if (links := tuple(self._links_of(each)))}
        return linker

    def link(self, text: str, spans: Sequence[Span]) -> list[list[Candidate]]:
        """The likeliest concepts of each span, in order."""
        abbreviations = abbreviations_in(text)
        asked = [(spelled_out(text[span.start : span.end], abbreviations), span.label) for span in spans]
        found = {each: self._candidates(*each) for each in set(asked)}
        return [found[each] for each in asked]

    def save(self, folder: Path) -> None:
        """No annotated phrase is spelled out, so a typed name that is one is left out."""
        folder.mkdir(parents=True, exist_ok=True)
        if self.vocabulary is not None:
            self.vocabulary.save(folder / _VOCABULARY)
        annotated = {link.phrase for links in self._texts.values() for link in links if link.spelling}

        def row(link: Link) -> list[object]:
            name = "" if hashed(folded(link.name)) in annotated else link.name
            return [link.phrase, link.grams.tolist(), link.label, link.concept, name]

        texts = [[*map(row, links)] for links in self._texts.values()]
        (folder / _LINKS).write_text(json.dumps({"has_vocabulary": self.vocabulary is not None, "texts": texts}))

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            saved = json.loads((folder / _LINKS).read_bytes())
            linker = cls(Vocabulary.load(folder / _VOCABULARY) if saved["has_vocabulary"] else None)
            for rows in saved["texts"]:
                links = (Link(phrase, np.array(grams, np.int32), *rest) for phrase, grams, *rest in rows)
                linker._texts[object()] = tuple(links)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise DamagedError(f"the links in {folder} are damaged: {first_line(error)}") from error
        return linker

    @cached_property
    def _links(self) -> Links:
        return Links(self._texts.values(), self._listed.index)

    def _links_of(self, mentions: Sequence[Mention]) -> Iterator[Link]:
        abbreviations = {text: abbreviations_in(text) for text in {each.text for each in mentions}}
        found = []
        for text, span, typed in mentions:
            written = text[span.start : span.end]
            if self.vocabulary is None:
                (name, id), spelling = name_and_id(typed), " ".join(written.split())
            else:
                concept = self.vocabulary.resolve(typed)
                name, id, spelling = "", concept.id if concept else "", ""
            for phrase in dict.fromkeys([written, spelled_out(written, abbreviations[text])]) if id else ():
                found.append((phrase, span.label, id, name, spelling))
        for (phrase, *rest), grams in zip(found, grams_of([each[0] for each in found]), strict=True):
            yield Link(hashed(folded(phrase)), grams, *rest)

    def _candidates(self, phrase: str, label: str) -> list[Candidate]:
        [grams] = grams_of([phrase])
        rarity, scores = self._listed.index.rarity(grams), dict[str, float]()
        cosines = self._listed.index.cosines(grams, rarity)
        names = highest(cosines, 30)
        for name, place in zip(names, self._listed.owners(names), strict=True):
            scores.setdefault(self._listed.at(place).id, float(cosines[name]))
        cosines = self._links.index.cosines(grams, rarity)
        for place in highest(cosines, 10):
            id = self._links.phrases[place][-1].concept
            scores[id] = max(scores.get(id, 0), float(cosines[place]))
        odds = {id: math.exp(15 * (score - 0.65)) for id, score in scores.items()}
        total = 1 + sum(odds.values())
        chances = {id: each / total for id, each in odds.items()}
        if latest := self._links.latest(hashed(folded(phrase)), label):
            chances = {id: each * (1 - LATEST_SHARE) for id, each in chances.items()}
            chances[latest] = chances.get(latest, 0) + LATEST_SHARE
        best = sorted(chances, key=lambda id: -chances[id])[:SHOWN]
        return [Candidate(id, self._name_of(id), chances[id]) for id in best]

    def _name_of(self, id: str) -> str:
        concept = self._listed.get(id)
        return concept.name if concept else self._links.name_of(id)
