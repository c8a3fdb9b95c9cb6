"""The operator's list of known phrases as a source of spans."""

from collections.abc import Iterator, Mapping, Sequence

from ..progress import Progress, silent
from ..text import Document, Phrase, PhraseSet, Span, TokenizedText, phrase_of, tokenize, tokenized


class PhraseList:
    """Matches whole words in the same letter case."""

    name = "phrases"

    def __init__(self, labels_by_phrase: Mapping[str, Sequence[str]]) -> None:
        self._phrases, self._labels = PhraseSet(), dict[Phrase, Sequence[str]]()
        for written, labels in labels_by_phrase.items():
            if words := [written[start:end] for start, end in tokenize(written)]:
                self._phrases.add(phrase := phrase_of(words))
                self._labels[phrase] = labels

    def find(self, texts: Sequence[str], progress: Progress = silent) -> list[list[Span]]:
        return [list(self._matches(tokenized(Document(text)))) for text in texts]

    def _matches(self, text: TokenizedText) -> Iterator[Span]:
        for where in self._phrases.find(text):
            if not text.is_part_of_a_word(where):
                yield from (Span(*text.offsets(where), label) for label in self._labels[text.at(where)])
