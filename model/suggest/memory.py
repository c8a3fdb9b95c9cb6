"""The phrase memory: what annotators did with a phrase each time they met it."""

from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from itertools import islice
from operator import mul
from typing import NamedTuple

from .. import constants
from ..text import Document, Phrase, PhraseSet, Range, TokenizedText, tokenized

_ALONE, _INSIDE, _IN_A_WORD = "alone", "inside", "in a word"


class Evidence(NamedTuple):
    """What annotators did with a phrase and a label. Each text counts once, and less the older it is."""

    marked: float
    seen: float
    correction: bool | None  # whether the latest text marked it; None if the model has learned that text


@dataclass
class _Sighting:
    """A phrase in one text and one context."""

    document: int
    times: int = 0
    labels: Counter[str] = field(default_factory=Counter)


class PhraseMemory:
    """Counts a phrase that stands alone apart from the same one inside a longer span, where it is often unmarked."""

    def __init__(self, documents: Sequence[Document] = (), fresh: Container[int] = ()) -> None:
        """`documents` are oldest first. `fresh` are the indexes of those whose marks overrule the model."""
        self._documents, self._fresh = documents, fresh
        self._texts = [tokenized(document) for document in documents]
        self.phrases = PhraseSet()
        self._sightings: dict[Phrase, dict[str, list[_Sighting]]] = {}
        for text in self._texts:
            for where in text.marks:
                self.phrases.add(text, where)

    def recall(self, text: TokenizedText, where: Range, labels: Sequence[str]) -> dict[str, Evidence] | None:
        """The evidence for these labels and any others that it has had; None if nobody met the phrase like this."""
        phrase = text.at(where)
        by_context = self._sightings.get(phrase) or self._look_for(phrase)
        contexts = _contexts(text, where)
        sightings = next((by_context[context] for context in contexts if context in by_context), [])
        if not sightings and contexts == [_ALONE]:
            sightings = [each for each in by_context.get(_INSIDE, []) if each.labels]
        if not sightings:
            return None
        evidence = {}
        for label in {*labels, *(label for each in sightings for label in each.labels)}:
            if told := [each for each in sightings if label not in self._documents[each.document].unknown]:
                shares = [each.labels[label] / each.times for each in told]
                weights = [constants.MEMORY_DECAY**age for age in range(len(shares))]
                correction = bool(shares[0]) if told[0].document in self._fresh and shares[0] in (0, 1) else None
                evidence[label] = Evidence(sum(map(mul, shares, weights)), sum(weights), correction)
        return evidence

    def _look_for(self, phrase: Phrase) -> dict[str, list[_Sighting]]:
        """The phrase's sightings in each context, latest first."""
        by_context: dict[str, list[_Sighting]] = defaultdict(list)
        having = (index for index in reversed(range(len(self._texts))) if phrase in self._texts[index].phrase)
        for index in islice(having, constants.MEMORY_TEXTS_PER_PHRASE):
            text = self._texts[index]
            for where in text.find(phrase):
                for context in _contexts(text, where):
                    if not by_context[context] or by_context[context][-1].document != index:
                        by_context[context].append(_Sighting(index))
                    by_context[context][-1].times += 1
                    by_context[context][-1].labels.update(text.marks.get(where, ()))
        if by_context:  # so that what is kept is bounded by the documents
            self._sightings[phrase] = by_context
        return by_context


def _contexts(text: TokenizedText, where: Range) -> list[str]:
    """Where a phrase stands, from the most particular context to the most general."""
    if text.is_part_of_a_word(where):
        return [_IN_A_WORD]
    if parent := text.parent(where):
        return [text.at(parent), _INSIDE]
    return [_ALONE]
