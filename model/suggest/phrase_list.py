"""The operator's list of known phrases as a source of spans."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate

from .. import constants
from ..progress import Progress, silent
from ..text import Document, Span, TokenizedText, tokenize, tokenized


class PhraseList:
    """Matches whole words, in the same letter case unless that is to be ignored.

    Splitting a million phrases into tokens is slow. So they are looked up with their spaces left out, and only those
    that turn up in a text are split.
    """

    name = "phrases"

    def __init__(self, labels_by_phrase: Mapping[str, Sequence[str]], ignore_case: bool = False) -> None:
        self._labels = labels_by_phrase
        self._fold = str.casefold if ignore_case else str
        self._by_letters: dict[str, tuple[str, ...]] = {}
        for phrase in labels_by_phrase:
            letters = self._fold(phrase).replace(" ", "") if phrase.isprintable() else "".join(self._words(phrase))
            self._by_letters[letters] = (*self._by_letters.get(letters, ()), phrase)

    def find(self, texts: Sequence[str], progress: Progress = silent) -> list[list[Span]]:
        return [list(dict.fromkeys(self._matches(tokenized(Document(text))))) for text in texts]

    def _matches(self, text: TokenizedText) -> Iterator[Span]:
        words = [*map(self._fold, text.words)]
        for first in range(len(words)):
            for stop, letters in enumerate(accumulate(words[first : first + constants.PHRASE_TOKENS]), first + 1):
                for phrase in self._by_letters.get(letters, ()):
                    if self._words(phrase) == words[first:stop] and not text.is_part_of_a_word((first, stop)):
                        yield from (Span(*text.offsets((first, stop)), label) for label in self._labels[phrase])

    def _words(self, phrase: str) -> list[str]:
        return [self._fold(phrase[start:end]) for start, end in tokenize(phrase)]
