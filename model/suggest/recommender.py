"""What suggests spans to an annotator: a version's model, if there is one, and the phrase memory."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..learning.documents import Lesson
from ..runtime.tagger import Tagger
from ..text.spans import Span
from .cached_tagger import Finder
from .combine import FLOOR, Policy, suggest
from .memory import CHARACTERS, Memory

_FRESH_LESSONS = 10


@dataclass(frozen=True)
class Assistant:
    tagger: Tagger | None
    policy: Policy
    memory: Memory

    def suggest(self, texts: Sequence[str], *, ahead: bool = False) -> list[list[Span]]:
        """`ahead` says that the texts will soon be asked for again, perhaps by another process."""
        found = self._finder.find(texts, keep=ahead) if self._finder else [None] * len(texts)
        return [suggest(text, spans, self.memory, self.policy) for text, spans in zip(texts, found, strict=True)]

    @cached_property
    def _finder(self) -> Finder | None:
        floor = min(FLOOR, self.policy.threshold, *self.policy.thresholds.values())
        return Finder(self.tagger, floor) if self.tagger else None


def latest(lessons: Iterable[Lesson]) -> list[Lesson]:
    """Of lessons given newest first, those that fit the memory, oldest first."""
    kept, room = [], CHARACTERS
    for lesson in lessons:
        kept.append(lesson)
        if (room := room - len(lesson.document.text)) <= 0:
            break
    return kept[::-1]


def remember(
    lessons: Sequence[Lesson], learned: Mapping[str, str], known: Mapping[str, Sequence[str]] | None = None
) -> Memory:
    """The last few lessons overrule the model, unless their digest is among those that it has `learned`."""
    lessons = latest(reversed(lessons))
    last = range(len(lessons))[-_FRESH_LESSONS:]
    fresh = frozenset(index for index in last if learned.get(lessons[index].key) != lessons[index].digest)
    return Memory([lesson.document for lesson in lessons], fresh, known)
