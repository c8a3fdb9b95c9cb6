"""A glossary, which lists known phrases, as a source of spans."""

from collections.abc import Iterator, Mapping, Sequence

from ..progress import Progress, silent
from ..text import Document, Span, TokenizedText, tokenized
from ..text.phrases import matches, plain

ANY_CASE = "\x0e"  # a control character: in a phrase, the word right after it matches in any letter case


class PhraseList:
    """Matches whole words, in the same letter case unless that is to be ignored.

    Splitting a million phrases into tokens is slow. So they are looked up with their spaces left out, and only those
    that turn up in a text are split.
    """

    name = "phrases"

    def __init__(self, labels_by_phrase: Mapping[str, Sequence[str]], ignore_case: bool = False) -> None:
        self._labels, self._ignore_case = labels_by_phrase, ignore_case
        self._by_letters: dict[str, tuple[str, ...]] = {}
        for phrase in labels_by_phrase:
            shown = phrase.replace(ANY_CASE, "")
            letters = plain(shown).replace(" ", "") if shown.isprintable() else "".join(TokenizedText(shown).words)
            key = letters.casefold()
            self._by_letters[key] = (*self._by_letters.get(key, ()), phrase)
        self._sorted = sorted(self._by_letters)

    def find(self, texts: Sequence[str], progress: Progress = silent) -> list[list[Span]]:
        return [list(dict.fromkeys(self._matches(tokenized(Document(text))))) for text in texts]

    def _matches(self, text: TokenizedText) -> Iterator[Span]:
        for where, letters in matches(self._sorted, [*map(str.casefold, text.words)]):
            for phrase in self._by_letters[letters]:
                if self._fits(phrase, text.words[slice(*where)]) and not text.is_part_of_a_word(where):
                    yield from (Span(*text.offsets(where), label) for label in self._labels[phrase])

    def _fits(self, phrase: str, words: list[str]) -> bool:
        wanted = [
            (word, str.casefold if self._ignore_case or part.startswith(ANY_CASE) else str)
            for part in phrase.split(" ")
            for word in TokenizedText(part).words
        ]
        pairs = zip(wanted, words, strict=False)
        return len(wanted) == len(words) and all(fold(word) == fold(found) for (word, fold), found in pairs)
