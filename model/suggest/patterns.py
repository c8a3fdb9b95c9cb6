"""The operator's regular expressions as a source of spans."""

import threading
from collections.abc import Sequence

import regex

from ..progress import Progress, silent
from ..text import Span, trim

SECONDS = 1.0  # for one pattern on one text, and as long again for each `_CHARACTERS` of that text
_CHARACTERS = 200_000


class Patterns:
    """A pattern that backtracks is stopped, listed in `stopped`, and never tried again."""

    name = "patterns"

    def __init__(self, rows: Sequence[tuple[str, str]], ignore_case: bool = False) -> None:
        flags = regex.IGNORECASE if ignore_case else 0
        self._rows = [(regex.compile(pattern, flags), label) for pattern, label in rows]
        self._stopping = threading.Lock()
        self.stopped: list[str] = []

    def find(self, texts: Sequence[str], progress: Progress = silent) -> list[list[Span]]:
        found = []
        for done, text in enumerate(texts):
            progress(self.name, done, len(texts))
            spans = {Span(*where, label) for pattern, label in self._rows for where in self._matches(pattern, text)}
            found.append(sorted(span for span in spans if span.start < span.end))
        return found

    def _matches(self, pattern: regex.Pattern, text: str) -> list[tuple[int, int]]:
        if pattern.pattern in self.stopped:
            return []
        try:
            matches = list(pattern.finditer(text, timeout=SECONDS * (1 + len(text) / _CHARACTERS)))
        except (TimeoutError, MemoryError):  # endless recursion runs out of memory first
            with self._stopping:
                if pattern.pattern not in self.stopped:
                    self.stopped.append(pattern.pattern)
            return []
        return [trim(text, *match.span()) for match in matches]
