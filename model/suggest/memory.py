"""The phrase memory: what annotators did with a phrase each time they met it."""

import copy
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from .. import constants
from ..scoring.features import Features
from ..text import Document, Phrase, PhraseSet, Range, TokenizedText, tokenized
from ..text.cuts import Affixes, Marked, cuts_words, marked_in

_ALONE, _INSIDE, _IN_A_WORD = "alone", "inside", "in a word"
_WEIGHTS = [constants.MEMORY_DECAY**age for age in range(constants.MEMORY_TEXTS_PER_PHRASE)]

_Met = dict[str, tuple[int, tuple[str, ...]]]


class _Sighting(NamedTuple):
    """A phrase in one text and one context."""

    document: int  # its index
    times: int
    labels: tuple[str, ...]  # one for each mark

    def shares(self, label: str) -> dict[str, float]:
        """Of the times, less any that are 0."""
        marked, labelled = self.labels.count(label), min(len(self.labels), self.times)
        counts = {"marked": marked, "marked_otherwise": labelled - marked, "unmarked": self.times - labelled}
        return {name: count / self.times for name, count in counts.items() if count}


class _Remembered:
    """One document. What is worked out from it is kept, as it goes from each memory into the next."""

    def __init__(self, document: Document, by_letter: bool) -> None:
        self.document, self._by_letter = document, by_letter
        self.affixes = [each.affixes for each in marked_in(document) if any(each.affixes)]
        self._met: dict[Phrase, _Met] = {}

    @cached_property
    def marked(self) -> list[Marked]:
        """Kept only once a span lies inside a word."""
        return marked_in(self.document)

    @cached_property
    def text(self) -> TokenizedText:
        return tokenized(self.document, self._by_letter)

    def met(self, phrase: Phrase, contexts: Callable[[TokenizedText, Range], list[str]]) -> _Met:
        """For each context: how often the phrase occurs in it, and the labels that it got."""
        if (found := self._met.get(phrase)) is None:
            found = {}
            for where in self.text.find(phrase):
                for context in contexts(self.text, where):
                    times, labels = found.get(context, (0, ()))
                    found[context] = times + 1, (*labels, *self.text.marks.get(where, ()))
            if not self._by_letter:  # else the contexts change with the affixes that a memory knows
                self._met[phrase] = found
        return found


class PhraseMemory:
    """Counts a phrase that stands alone apart from the same one inside a longer span, where it is often unmarked.

    Where spans lie inside words it reads letter by letter, and a phrase between known affixes counts as a whole word.
    """

    def __init__(
        self,
        documents: Sequence[Document] = (),
        unlearned: Container[int] = (),
        previous: "PhraseMemory | None" = None,
        model_cuts: bool = False,
    ) -> None:
        """`documents` are oldest first. `unlearned` are the indexes of those that the model has not learned.

        Only documents that a `previous` memory lacks are read. That one stays as it is, as threads may be using it.
        `model_cuts` is whether the model beside it gives spans inside words.
        """
        gone = {id(each.document): each for each in previous._remembered} if previous else {}
        as_before = previous._by_letter if previous else False
        kept = [gone.pop(id(d)) if id(d) in gone else _Remembered(d, as_before) for d in documents]
        affixes = {Affixes("", ""), *(pair for each in kept for pair in each.affixes)}
        self._prefixes, self._endings = map(set, zip(*affixes, strict=True))
        marks = (mark for each in kept for mark in each.marked)
        self._by_letter: bool = model_cuts or (len(affixes) > 1 and cuts_words(marks))
        if self._by_letter != as_before:
            kept, gone, previous = [_Remembered(each, self._by_letter) for each in documents], {}, None
        self._remembered: list[_Remembered] = kept
        self._indexes: dict[_Remembered, int] = {each: index for index, each in enumerate(self._remembered)}
        self._unlearned, self._left_out = unlearned, ""
        self.phrases: PhraseSet = PhraseSet(previous.phrases if previous else None)
        self._by_word: dict[str, tuple[_Remembered, ...]] = previous._by_word.copy() if previous else {}
        added = defaultdict(list)
        for each in self._indexes.keys() - (previous._indexes.keys() if previous else set()):
            for where in each.text.marks:
                self.phrases.add(each.text.at(where))
            for word in set(each.text.index_terms()):
                added[word].append(each)
        for word, having in added.items():
            self._by_word[word] = (*self._by_word.get(word, ()), *having)
        for each in gone.values():
            for where in each.text.marks:
                self.phrases.remove(each.text.at(where))
        for word in {word for each in gone.values() for word in each.text.index_terms()}:
            if left := tuple(filter(self._indexes.__contains__, self._by_word.pop(word))):
                self._by_word[word] = left

    def without(self, text: str) -> "PhraseMemory":
        """As it would be if the model had learned all the others, and nobody had annotated this text."""
        other = copy.copy(self)
        other._unlearned, other._left_out = (), text
        return other

    def read(self, text: str) -> TokenizedText:
        """A text in the tokens that this memory goes by. It may be marked."""
        return tokenized(Document(text), self._by_letter).unmarked()

    def recalling(self, text: TokenizedText) -> Callable[[Range, Iterable[str]], dict[str, Features]]:
        """What annotators did with a phrase of this text, for each of some labels and any other that it has had."""
        met: dict[Phrase, dict[str, list[_Sighting]]] = {}

        def recall(where: Range, labels: Iterable[str]) -> dict[str, Features]:
            if (by_context := met.get(phrase := text.at(where))) is None:
                by_context = met[phrase] = self._sightings(text, where)
            contexts = self._contexts(text, where) if by_context else []
            sightings = next((by_context[context] for context in contexts if context in by_context), [])
            if not sightings and contexts == [_ALONE]:
                sightings = [each for each in by_context.get(_INSIDE, []) if each.labels]
            had = (label for each in sightings for label in each.labels)
            return {label: self._features(label, sightings) for label in sorted({*labels, *had})}

        return recall

    def _features(self, label: str, sightings: Sequence[_Sighting]) -> Features:
        """Each text counts once, and less the older it is. One from before the label existed says nothing of it."""
        told = [each for each in sightings if label not in self._remembered[each.document].document.unknown]
        if not told:
            return {"new_phrase": 1.0}
        features, total = defaultdict[str, float](float), 1 + sum(_WEIGHTS[: len(told)])
        for each, weight in zip(told, _WEIGHTS, strict=False):
            for name, share in each.shares(label).items():
                features[name] += share * weight / total
                if each.document in self._unlearned:
                    features[f"{name}_unlearned"] += share * weight / total
        if told[0].document in self._unlearned:
            latest = told[0].shares(label).keys()
            if latest == {"marked"}:
                features["just_marked"] = 1
            elif latest == {"marked_otherwise"} or not any(label in each.labels for each in told[:2]):
                features["just_unmarked"] = 1
        return features

    def _sightings(self, text: TokenizedText, where: Range) -> dict[str, list[_Sighting]]:
        """The phrase's sightings in each context, latest first. Only texts with its rarest word are searched."""
        phrase, by_context = text.at(where), defaultdict(list)
        rarest = min((self._by_word.get(word, ()) for word in text.index_terms(where)), key=len)
        indexes = sorted(map(self._indexes.__getitem__, rarest), reverse=True)
        texts = ((index, self._remembered[index].text) for index in indexes)
        having = (index for index, other in texts if phrase in other.phrase and other.text != self._left_out)
        for index in islice(having, constants.MEMORY_TEXTS_PER_PHRASE):
            for context, (times, labels) in self._remembered[index].met(phrase, self._contexts).items():
                by_context[context].append(_Sighting(index, times, labels))
        return by_context

    def _contexts(self, text: TokenizedText, where: Range) -> list[str]:
        """Where a phrase stands, from the most particular context to the most general."""
        if self._by_letter and any(affixes := Affixes.of(text.text, *text.offsets(where))):
            if affixes.prefix not in self._prefixes or affixes.ending not in self._endings:
                return ["-".join(affixes)]
        elif text.is_part_of_a_word(where):
            return [_IN_A_WORD]
        if parent := text.parent(where):
            return [text.at(parent), _INSIDE]
        return [_ALONE]
