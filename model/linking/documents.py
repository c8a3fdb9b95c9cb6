"""The linker on documents: what it learns from them, and the links that it gives their spans."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from .. import constants
from ..cache import digest
from ..text import Document, Link, Span, trimmed_details
from .linker import Candidate, Linker, Mention
from .precedents import NO_CONCEPT
from .vocabulary import Vocabulary, name_and_id


def as_typed(concept: str, name: str) -> str:
    """As an annotator reads it, and may type it."""
    return f"{name} [{concept}]" if name and name != concept else concept


def link_of(span: Span, typed: str, vocabulary: Vocabulary | None) -> Link:
    """What the vocabulary does not list is kept as it was typed. Of `Name [ID]`, the id is then the concept."""
    if vocabulary is not None and (concept := vocabulary.resolve(typed)):
        return Link(span, concept.id, name=concept.name)
    name, id_ = name_and_id(typed)
    return Link(span, id_, name=name)


def resolved(document: Document, vocabulary: Vocabulary | None) -> Document:
    """With each concept under its main id, although a file may give an alt_id or a name."""
    return replace(document, links=tuple(link_of(each.span, each.concept, vocabulary) for each in document.links))


def links_in(document: Document) -> list[Link]:
    """On its trimmed spans, in the order of the text."""
    return sorted(each for each in trimmed_details(document) if isinstance(each, Link)) if document.links else []


def likeliest(candidates: Mapping[Span, Sequence[Candidate]]) -> list[Link]:
    """The first candidate of each span, if it is likelier right than wrong."""
    firsts = ((span, each[0]) for span, each in candidates.items() if each)
    return [Link(span, each.id, each.chance, each.name) for span, each in firsts if each.chance > constants.THRESHOLD]


@dataclass(frozen=True)
class Linking:
    """A linker, and the spans that it is asked about."""

    linker: Linker
    labels: frozenset[str] | None = None  # if only spans with these get a concept

    @classmethod
    def trained(
        cls, documents: Sequence[Document], vocabulary: Vocabulary | None, older: Self | None = None
    ) -> Self | None:
        """For a model: None if it has neither a vocabulary nor links. A new vocabulary ends all that was learned."""
        labels = frozenset(each.span.label for document in documents for each in document.links)
        before = older.linker.vocabulary if older else None
        if older and (vocabulary is None or (before is not None and before.fingerprint == vocabulary.fingerprint)):
            start = replace(older, labels=older.labels and older.labels | labels)
        elif labels or vocabulary is not None:
            start = cls(Linker(vocabulary), labels or None)
        else:
            return None
        return start.learned({digest(each.text): [each] for each in documents})

    def learned(self, oldest_first: Mapping[Hashable, Iterable[Document]]) -> Self:
        """With these documents in place of those that each key had. A link may be to `NO_CONCEPT`."""

        def mention(text: str, link: Link) -> Mention:
            return Mention(text, link.span, None if link.concept == NO_CONCEPT else as_typed(link.concept, link.name))

        mentions = {
            key: [mention(each.text, link) for each in own for link in links_in(each)]
            for key, own in oldest_first.items()
        }
        return replace(self, linker=self.linker.learned(mentions))

    def candidates(self, text: str, spans: Iterable[Span]) -> dict[Span, list[Candidate]]:
        asked = [span for span in spans if self.labels is None or span.label in self.labels]
        return dict(zip(asked, self.linker.link(text, asked), strict=True)) if asked else {}

    def links(self, text: str, spans: Iterable[Span]) -> list[Link]:
        return likeliest(self.candidates(text, spans))

    def accuracy(self, documents: Iterable[Document]) -> float | None:
        """The share of the documents' links for which, given the span, the first candidate is right."""
        right = list[bool]()
        for document in documents:
            links = links_in(document)
            found = self.linker.link(document.text, [each.span for each in links]) if links else []
            right += [bool(each) and each[0].id == link.concept for link, each in zip(links, found, strict=True)]
        return sum(right) / len(right) if right else None

    def renamed(self, rename: Callable[[str], str | None]) -> Self:
        return replace(self, labels=self.labels and frozenset(filter(None, map(rename, self.labels))))
