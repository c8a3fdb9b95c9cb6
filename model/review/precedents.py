"""How the rest of the annotations treat a span's phrase, and its first and last words."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from .. import constants
from ..text import Span, cuts_words, marked_in, tokenized, trimmed_spans
from ..text.spans import overlapping
from .annotations import AnnotatedText, Reading

_EDGES = 0, -1  # a span's first word and its last


class Precedents:
    """What the merged annotations do with each phrase and word."""

    def __init__(self, texts: Iterable[AnnotatedText], readings: Mapping[str, Reading]) -> None:
        texts = list(texts)
        inside_words = cuts_words(mark for text in texts for mark in marked_in(text.merged))
        self._labels: dict[str, Counter[str | None]] = defaultdict(Counter)  # by phrase
        self._words: Counter[str] = Counter()
        self._edges: Counter[tuple[int, str]] = Counter()
        self._own: dict[str, dict[tuple[int, int], list[str | None]]] = {}  # by key and range, what `_labels` has of it
        nested = sum(len({span for pair in overlapping(text.merged.spans) for span in pair}) for text in texts)
        self._nesting = nested / (sum(len(text.merged.spans) for text in texts) or 1)
        for text in texts:
            words, own = tokenized(text.merged), dict[tuple[int, int], list[str | None]]()
            for span in trimmed_spans(text.merged):
                if inside_words or words.range_of(span):
                    own.setdefault((span.start, span.end), []).append(span.label)
            for span in readings[text.key].spans if text.key in readings else ():
                if span.score >= constants.LOWEST_RIVAL and span.label not in text.merged.unknown:
                    own.setdefault((span.start, span.end), [None])
            self._own[text.key] = own
            for (start, end), labels in own.items():
                self._labels[words.text[start:end]].update(labels)
            self._words.update(word.lower() for word in words.words)
            for first, stop in words.marks:
                self._edges.update(zip(_EDGES, (words.words[at].lower() for at in (first, stop - 1)), strict=True))


class Elsewhere:
    """The precedents for the spans of one text. No place is a precedent for itself."""

    def __init__(self, everywhere: Precedents, text: AnnotatedText) -> None:
        self._all, self._own, self._text = everywhere, everywhere._own[text.key], tokenized(text.merged)
        self._own_edges = Counter(
            edge for first, stop in self._text.marks for edge in zip(_EDGES, (first, stop - 1), strict=True)
        )

    @property
    def nesting(self) -> float:
        """The share of the project's marks that overlap another."""
        return self._all._nesting

    def labels(self, span: Span) -> Counter[str]:
        """How often the span's phrase has each label."""
        return Counter({label: count for label, count in self._treatments(span).items() if label is not None})

    def unmarked(self, span: Span) -> int:
        """How often the span's phrase was left unmarked where the model saw a possible entity."""
        return self._treatments(span)[None]

    def words(self, span: Span) -> int:
        first, stop = self._text.range_of(span) or (0, 1)
        return stop - first

    def oddness(self, span: Span) -> float:
        """High if it begins or ends with a word that is common but never does so, such as "the" or a comma."""
        where, oddness = self._text.range_of(span), 0.0
        for edge, at in zip(_EDGES, (where[0], where[1] - 1), strict=True) if where else ():
            word = self._text.words[at].lower()
            at_edge = self._all._edges[edge, word] - self._own_edges[edge, at]
            oddness -= math.log((at_edge + 0.5) / self._all._words[word])
        return oddness

    def _treatments(self, span: Span) -> Counter[str | None]:
        everywhere = self._all._labels.get(self._text.text[span.start : span.end], Counter())
        return everywhere - Counter(self._own.get((span.start, span.end), ()))
