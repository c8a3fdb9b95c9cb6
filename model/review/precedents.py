"""How the rest of the annotations treat a span's phrase, and its first and last words."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable

from ..text import Document, Span, TokenizedText, tokenized, trimmed_spans


class Precedents:
    def __init__(self, documents: Iterable[Document], inside_words: bool) -> None:
        """`inside_words` is whether spans that begin or end inside a word set precedents too."""
        self.inside_words = inside_words
        self._labels: dict[str, Counter[str]] = defaultdict(Counter)  # by phrase
        self._words: Counter[str] = Counter()
        self._edges: Counter[tuple[int, str]] = Counter()  # 0 for a first word, -1 for a last one
        for document in documents:
            text = tokenized(document)
            self._words.update(word.lower() for word in text.words)
            for span in trimmed_spans(document):
                if inside_words or text.range_of(span):
                    self._labels[document.text[span.start : span.end]][span.label] += 1
            for first, stop in text.marks:
                self._edges.update([(0, text.words[first].lower()), (-1, text.words[stop - 1].lower())])


class Elsewhere:
    """The precedents for the spans of one document, without those that it has set itself."""

    def __init__(self, everywhere: Precedents, document: Document) -> None:
        self.text: TokenizedText = tokenized(document)
        self._all, self._own = everywhere, Precedents([document], everywhere.inside_words)

    def labels(self, span: Span) -> Counter[str]:
        """How often the span's phrase has each label."""
        phrase = self.text.text[span.start : span.end]
        return self._all._labels.get(phrase, Counter()) - self._own._labels.get(phrase, Counter())

    def words(self, span: Span) -> list[str]:
        where = self.text.range_of(span)
        return self.text.words[slice(*where)] if where else [self.text.text[span.start : span.end]]

    def oddness(self, span: Span) -> float:
        """High if it begins or ends with a word that is common but never does so, such as "the" or a comma."""
        oddness = 0.0
        for edge in (0, -1):
            word = self.words(span)[edge].lower()
            at_edge = self._all._edges[edge, word] - self._own._edges[edge, word]
            oddness -= math.log((at_edge + 0.5) / (self._all._words[word] - self._own._words[word] + 1))
        return oddness
