"""The operator's list of known phrases as a source of spans."""

from collections.abc import Iterator, Mapping, Sequence

from ..text import Phrase, PhraseSet, Span, TokenizedText


class PhraseList:
    """Matches whole words in the same letter case."""

    name = "phrases"

    def __init__(self, labels_by_phrase: Mapping[str, Sequence[str]]) -> None:
        self._phrases, self._labels = PhraseSet(), dict[Phrase, Sequence[str]]()
        for written, labels in labels_by_phrase.items():
            if (text := TokenizedText(written)).words:
                self._phrases.add(text, (0, len(text.words)))
                self._labels[text.phrase] = labels

    def find(self, texts: Sequence[str]) -> list[list[Span]]:
        return [list(self._matches(TokenizedText(text))) for text in texts]

    def _matches(self, text: TokenizedText) -> Iterator[Span]:
        for where in self._phrases.find(text):
            if not text.is_part_of_a_word(where):
                yield from (Span(*text.offsets(where), label) for label in self._labels[text.at(where)])
