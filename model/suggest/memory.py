"""The phrase memory: what annotators did with a phrase each time they met it."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..text.phrases import Line, Phrase, PhraseSet, Range, line_of
from ..text.spans import Document

CHARACTERS = 300_000
"""Only so much of the latest text is remembered, which bounds the time to rebuild it. The model knows the rest."""

_DECAY = 0.7  # for each later text that has the phrase: two deletions outweigh any number of earlier marks
_TEXTS_CONSULTED = 12
_ALONE, _INSIDE, _IN_A_WORD = "alone", "inside", "in a word"


class Evidence(NamedTuple):
    """Texts count once each, and less the older they are."""

    marked: float
    seen: float
    correction: bool | None  # whether the latest text marked it, if that is one which the model has not learned


@dataclass
class _Sighting:
    """A phrase in one text and one context."""

    text: int
    times: int = 0
    labels: Counter[str] = field(default_factory=Counter)


class Memory:
    """It tells a phrase that stands alone from the same one inside a longer span, which is often left unmarked."""

    def __init__(
        self,
        documents: Sequence[Document] = (),
        fresh: frozenset[int] = frozenset(),
        known: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        """`fresh` are the indexes of the documents that overrule the model. So do `known` phrases, until met."""
        self._documents, self._fresh = documents, fresh
        self._lines = [line_of(document) for document in documents]
        self.phrases = PhraseSet()
        self._known: dict[Phrase, Sequence[str]] = {}
        self._sightings: dict[Phrase, dict[str, list[_Sighting]]] = {}
        for line in self._lines:
            for where in line.marks:
                self.phrases.add(line, where)
        for text, labels in (known or {}).items():
            if (line := Line(text)).words:
                self.phrases.add(line, (0, len(line.words)))
                self._known[line.phrase] = labels

    def recall(self, line: Line, where: Range, labels: Sequence[str] = ()) -> dict[str, Evidence]:
        """The evidence for these labels, and any others that the phrase has had, in the likest context."""
        phrase = line.at(where)
        by_context = self._sightings.get(phrase) or self._look_for(phrase)
        contexts = _contexts(line, where)
        sightings = next((by_context[context] for context in contexts if context in by_context), [])
        if not sightings and contexts == [_ALONE]:
            sightings = [each for each in by_context.get(_INSIDE, []) if each.labels]
        if not sightings and _IN_A_WORD not in contexts:
            return dict.fromkeys(self._known.get(phrase, ()), Evidence(1, 1, True))
        evidence = {}
        for label in {*labels, *(label for each in sightings for label in each.labels)}:
            if told := [each for each in sightings if label not in self._documents[each.text].unknown]:
                shares = [each.labels[label] / each.times for each in told]
                evidence[label] = Evidence(
                    sum(share * _DECAY**age for age, share in enumerate(shares)),
                    sum(_DECAY**age for age in range(len(shares))),
                    bool(shares[0]) if told[0].text in self._fresh and shares[0] in (0, 1) else None,
                )
        return evidence

    def _look_for(self, phrase: Phrase) -> dict[str, list[_Sighting]]:
        """By context, latest first."""
        by_context: dict[str, list[_Sighting]] = defaultdict(list)
        having = (index for index in reversed(range(len(self._lines))) if phrase in self._lines[index].phrase)
        for index, _ in zip(having, range(_TEXTS_CONSULTED), strict=False):
            line = self._lines[index]
            for where in line.find(phrase):
                for context in _contexts(line, where):
                    if not by_context[context] or by_context[context][-1].text != index:
                        by_context[context].append(_Sighting(index))
                    by_context[context][-1].times += 1
                    by_context[context][-1].labels.update(line.marks.get(where, ()))
        if by_context:  # so that what is kept is bounded by the documents
            self._sightings[phrase] = by_context
        return by_context


def _contexts(line: Line, where: Range) -> list[str]:
    """From the most particular to the most general."""
    if line.is_part_of_a_word(where):
        return [_IN_A_WORD]
    if parent := line.parent(where):
        return [line.at(parent), _INSIDE]
    return [_ALONE]
