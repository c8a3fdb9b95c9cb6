"""Regular expressions as a source of spans. They match inside words too, but teach the model no cut there."""

from collections.abc import Sequence

import regex
from regex import _regex_core as syntax  # the library has no public way to parse a pattern without building it

from ..errors import PyramidError
from ..progress import Progress, silent
from ..text import Span, trim

SECONDS = 1.0  # for one pattern on one text, and as long again for each `_CHARACTERS` of that text
_CHARACTERS = 200_000
MAX_SIZE = 250_000  # parts, in all the patterns of a file; each takes about 300 bytes once it is built
_FOLDED_SET = 300  # parts: with full case folding, a set gets a branch for each letter such as ß


class Patterns:
    """A pattern that is too costly is never tried again. `stopped` has each of those, with the reason."""

    name = "patterns"

    def __init__(self, rows: Sequence[tuple[str, str]], ignore_case: bool = False) -> None:
        self._rows: list[tuple[regex.Pattern, str]] = []
        self.stopped: dict[str, str] = {}
        room, flags = MAX_SIZE, regex.IGNORECASE if ignore_case else 0
        for pattern, label in rows:
            try:
                built, size = build(pattern, room, flags)
            except PyramidError as error:
                self.stopped[pattern] = str(error)
            else:
                self._rows.append((built, label))
                room -= size

    def find(self, texts: Sequence[str], progress: Progress = silent) -> list[list[Span]]:
        found = []
        for done, text in enumerate(texts):
            spans = set[Span]()
            for pattern, label in self._rows:
                progress(self.name, done, len(texts))
                spans.update(Span(start, end, label) for start, end in self._matches(pattern, text) if start < end)
            found.append(sorted(spans))
        return found

    def _matches(self, pattern: regex.Pattern, text: str) -> list[tuple[int, int]]:
        if pattern.pattern in self.stopped:
            return []
        try:
            ranges = [each.span() for each in pattern.finditer(text, timeout=SECONDS * (1 + len(text) / _CHARACTERS))]
        except (TimeoutError, MemoryError):
            self.stopped[pattern.pattern] = "took too long and was stopped: simplify it"
            return []
        return [trim(text, *each) for each in ranges]


def build(pattern: str, room: int, flags: int = 0) -> tuple[regex.Pattern, int]:
    """The compiled pattern and its number of parts. One that has more than `room` is refused before it is built."""
    try:
        if (size := _size(_parsed(pattern))) > room:
            limit = f"with their repeats written out, a file's patterns may have {MAX_SIZE:,} parts"
            raise PyramidError(f"is too large: {limit}")
        return regex.compile(pattern, flags, cache_pattern=False), size
    except (regex.error, ValueError, KeyError, RecursionError) as error:  # clashing flags raise the built-in ones
        raise PyramidError(f"is not a regular expression ({error})") from None


class _Unfolded(syntax.Info):
    """Hides the flag for Unicode, with which the parser would build the branches of each set that we mean to count."""

    @property
    def flags(self) -> int:
        return self._flags & ~int(regex.UNICODE)

    @flags.setter
    def flags(self, flags: int) -> None:
        self._flags = int(flags)


def _parsed(pattern: str, flags: int = regex.IGNORECASE) -> syntax.RegexBase:
    """Letter case is ignored, as that can only make it larger."""
    source, info = syntax.Source(pattern), _Unfolded(flags, chr)
    source.ignore_space, info.guess_encoding = bool(flags & regex.VERBOSE), regex.UNICODE
    try:
        tree = syntax._parse_pattern(source, info)
    except syntax._UnscopedFlagSet:  # a flag for the whole pattern stands in the middle of it
        return _parsed(pattern, info.global_flags)
    tree.fix_groups(pattern, False, False)
    if info.group_calls:
        raise PyramidError("calls itself or one of its groups, which can take any amount of memory: write it out")
    return tree


def _size(part: object) -> int:
    """The library writes a repeat out as often as it must match, and once more."""
    if isinstance(part, list | tuple):
        return sum(map(_size, part))
    if not isinstance(part, syntax.RegexBase):
        return 0
    if isinstance(part, syntax.SetBase | syntax.Range) and part.case_flags & regex.FULLCASE:
        return _FOLDED_SET + _size(getattr(part, "items", ()))
    inside = sum(_size(value) for name, value in vars(part).items() if name != "_key")
    return 1 + inside * (getattr(part, "min_count", 0) + 1)
