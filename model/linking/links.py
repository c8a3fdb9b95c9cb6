"""The links that annotators have made, with each phrase as hashes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .ngrams import Grams, Index


class Link(NamedTuple):
    """A phrase that was given a concept in one text."""

    phrase: int  # the hash of its folded spelling
    grams: Grams
    label: str
    concept: str
    name: str = ""  # as typed, if there is no vocabulary
    spelling: str = ""  # likewise only then, and never saved


class Links:
    """All links of a project, arranged for looking them up."""

    def __init__(self, texts_oldest_first: Iterable[Sequence[Link]], vocabulary: Index) -> None:
        self.of_phrase = defaultdict[int, list[Link]](list)
        self.texts = Counter[str]()  # that have each concept
        self.typed_names: dict[str, str] = {}
        self._spellings = defaultdict[str, list[str]](list)
        for links in texts_oldest_first:
            self.texts.update({link.concept for link in links})
            for link in links:
                self.of_phrase[link.phrase].append(link)
                if link.name:
                    self.typed_names[link.concept] = link.name
                if link.spelling:
                    self._spellings[link.concept].append(link.spelling)
        self.phrases = [*self.of_phrase.values()]
        self.index = Index.build([links[0].grams for links in self.phrases], vocabulary.rarity)

    def latest(self, phrase: int, label: str) -> str | None:
        """The concept that the phrase was last given under this label, or else under any."""
        links = self.of_phrase.get(phrase, [])
        return ([link for link in links if link.label == label] or links)[-1].concept if links else None

    def name_of(self, concept: str) -> str:
        """For a concept of no vocabulary."""
        commonest = Counter(self._spellings.get(concept, [concept])).most_common(1)[0][0]
        return self.typed_names.get(concept, commonest)
