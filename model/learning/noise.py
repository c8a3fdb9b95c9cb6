"""Finding runs of annotations that look random, so that neither the model nor the memory learns from them.

A run is suspect when it keeps contradicting what was marked before. It is cleared if it agrees with itself, as work
under new guidelines does.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from .lessons import Lesson
from .phrases import Phrase, PhraseSet, line_of

# Log-likelihood ratios of random against careful work, which contradict about 70% and 15% of known phrases.
_CONTRADICTED, _CONFIRMED = 1.5, -1.0
_CERTAIN = 9.0
_FEWEST_PHRASES = 6
_ALWAYS_MARKED = 3  # times, before leaving a phrase unmarked is a contradiction
_AGREES_WITH_ITSELF = 0.7


class _Habits:
    """The labels that phrases have been given."""

    def __init__(self) -> None:
        self._phrases = PhraseSet()
        self._labels: dict[Phrase, Counter[str | None]] = defaultdict(Counter)  # None counts the times left unmarked

    def check(self, lesson: Lesson) -> dict[Phrase, bool]:
        """For each phrase with a habit, whether the lesson keeps to it."""
        line, kept = line_of(lesson.document), {}
        for where in self._phrases.find(line):
            counts = self._labels[line.at(where)]
            usual = {label for label, count in counts.items() if label and 3 * count >= counts.total() - counts[None]}
            if not usual or usual & lesson.document.unknown:
                continue
            if where in line.marks:
                kept[line.at(where)] = bool(usual & line.marks[where])
            elif counts.total() >= _ALWAYS_MARKED * (1 + 2 * counts[None]) and not line.parent(where):
                kept.setdefault(line.at(where), False)
        return kept

    def learn(self, lessons: Iterable[Lesson]) -> None:
        for lesson in lessons:
            line = line_of(lesson.document)
            for where in line.marks:
                self._phrases.add(line, where)
            for where in self._phrases.find(line):
                if where in line.marks or not line.parent(where):
                    self._labels[line.at(where)].update(line.marks.get(where) or [None])


@dataclass
class _Run:
    """An annotator's latest lessons, while they are under suspicion."""

    lessons: list[Lesson] = field(default_factory=list)
    contradicted: set[Phrase] = field(default_factory=set)
    suspicion: float = 0
    peak: float = 0
    worst: int = 0  # how many of the lessons there were at the peak

    def add(self, lesson: Lesson, kept: dict[Phrase, bool]) -> None:
        self.lessons.append(lesson)
        self.contradicted |= {phrase for phrase in kept if not kept[phrase]}
        self.suspicion += sum(_CONFIRMED if each else _CONTRADICTED for each in kept.values())
        if self.suspicion >= self.peak:
            self.peak, self.worst = self.suspicion, len(self.lessons)

    @property
    def is_over(self) -> bool:
        return self.suspicion <= max(0, self.peak - _CERTAIN)

    def random_part(self) -> int:
        """How many of the first lessons look random."""
        if self.peak < _CERTAIN or len(self.contradicted) < _FEWEST_PHRASES:
            return 0
        own, checks = _Habits(), list[bool]()
        for lesson in self.lessons[: self.worst]:
            checks += own.check(lesson).values()
            own.learn([lesson])
        return 0 if len(checks) >= _FEWEST_PHRASES and sum(checks) >= _AGREES_WITH_ITSELF * len(checks) else self.worst


def looks_random(lessons: Sequence[Lesson]) -> set[str]:
    """The keys of the lessons to leave out."""
    habits, left_out = _Habits(), set[str]()
    runs: dict[int | None, _Run] = defaultdict(_Run)

    def close(run: _Run) -> None:
        count = run.random_part()
        left_out.update(lesson.key for lesson in run.lessons[:count])
        habits.learn(run.lessons[count:])

    for lesson in lessons:
        runs[lesson.annotator].add(lesson, habits.check(lesson))
        if runs[lesson.annotator].is_over:
            close(runs.pop(lesson.annotator))
    for run in runs.values():
        close(run)
    return left_out
