"""Finding runs of annotations that look random, so that neither the model nor the memory learns from them.

A run is suspect when it keeps contradicting what was marked before. It is cleared if it follows a rule or agrees
with itself, as work under new guidelines does.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..text.phrases import Phrase, PhraseSet, line_of
from .documents import Lesson, is_held_out, within

# Log-likelihood ratios of random against careful work, which contradict about 70% and 15% of known phrases.
_CONTRADICTED, _CONFIRMED = 1.5, -1.0
_CERTAIN = 9.0
_FEWEST_PHRASES = 6
_ALWAYS_MARKED = 3  # times, before leaving a phrase unmarked is a contradiction
_AGREES_WITH_ITSELF = 0.7
_BY_ONE_RULE = 0.85
_KNOWN_MARKS = 0.1
_WORDS_CHECKED = 60_000  # of each kind of lesson: over twice as many as a round takes in


class _Check(NamedTuple):
    usual: str
    given: str | None


class _Habits:
    """The labels that phrases have been given."""

    def __init__(self) -> None:
        self._phrases = PhraseSet()
        self._labels: dict[Phrase, Counter[str | None]] = defaultdict(Counter)  # None counts the times left unmarked

    def check(self, lesson: Lesson) -> dict[Phrase, _Check]:
        """Each phrase that has a habit."""
        line, checks = line_of(lesson.document), {}
        for where in self._phrases.find(line):
            counts = self._labels[line.at(where)]
            usual = {label for label, count in counts.items() if label and 3 * count >= counts.total() - counts[None]}
            if not usual or usual & lesson.document.unknown:
                continue
            if where in line.marks:
                given = min(usual & line.marks[where] or line.marks[where])
                checks[line.at(where)] = _Check(given if given in usual else min(usual), given)
            elif counts.total() >= _ALWAYS_MARKED * (1 + 2 * counts[None]) and not line.parent(where):
                checks.setdefault(line.at(where), _Check(min(usual), None))
        return checks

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
    checks: list[dict[Phrase, _Check]] = field(default_factory=list)
    suspicion: float = 0
    peak: float = 0
    worst: int = 0  # how many of the lessons there were at the peak

    def add(self, lesson: Lesson, checks: dict[Phrase, _Check]) -> None:
        self.lessons.append(lesson)
        self.checks.append(checks)
        self.suspicion += sum(_CONFIRMED if usual == given else _CONTRADICTED for usual, given in checks.values())
        if self.suspicion >= self.peak:
            self.peak, self.worst = self.suspicion, len(self.lessons)

    @property
    def is_over(self) -> bool:
        return self.suspicion <= max(0, self.peak - _CERTAIN)

    def random_part(self) -> int:
        """How many of the first lessons look random."""
        if self.peak < _CERTAIN:
            return 0
        lessons, checks = (
            self.lessons[: self.worst],
            [each for row in self.checks[: self.worst] for each in row.items()],
        )
        contradicted = {phrase for phrase, (usual, given) in checks if usual != given}
        marks = sum(len(lesson.document.spans) for lesson in lessons)
        if len(contradicted) < _FEWEST_PHRASES or _follows_a_rule([check for _, check in checks], marks):
            return 0
        return 0 if _agrees_with_itself(lessons) else self.worst


def _follows_a_rule(checks: list[_Check], marks: int) -> bool:
    """Whether each old label became one new label, or was only dropped. Marks made anywhere at all fit no habit."""
    given: dict[str, Counter[str]] = defaultdict(Counter)
    for usual, label in checks:
        given[usual].update([label] if label else [])
    compared = sum(labels.total() for labels in given.values())
    by_the_rule = sum(max(labels.values(), default=0) for labels in given.values())
    return compared >= _KNOWN_MARKS * marks and by_the_rule >= _BY_ONE_RULE * compared


def _agrees_with_itself(lessons: list[Lesson]) -> bool:
    own, kept = _Habits(), list[bool]()
    for lesson in lessons:
        kept += [usual == given for usual, given in own.check(lesson).values()]
        own.learn([lesson])
    return len(kept) >= _FEWEST_PHRASES and sum(kept) >= _AGREES_WITH_ITSELF * len(kept)


def looks_random(lessons: Sequence[Lesson], learned: Container[str] = ()) -> set[str]:
    """The keys of the lessons to leave out.

    A large project is not read whole. The latest `learned` lessons set the habits, and those next in turn are checked.
    """
    kinds: dict[tuple[bool, bool], list[Lesson]] = defaultdict(list)
    for lesson in reversed(lessons):
        kinds[lesson.key in learned, is_held_out(lesson.document.text)].append(lesson)
    words = _WORDS_CHECKED
    while True:
        keys = {lesson.key for kind in kinds.values() for lesson in within(kind, words)}
        if len(keys) == len(lessons):
            return _random_runs(lessons)
        checked = sorted((each for each in lessons if each.key in keys), key=lambda each: each.key not in learned)
        left_out = _random_runs(checked)
        if sum(lesson.words for lesson in checked if lesson.key in left_out) < words / 2:
            return left_out
        words *= 2


def _random_runs(lessons: Sequence[Lesson]) -> set[str]:
    _lines = [line_of(lesson.document) for lesson in lessons]  # held, so that each is made once
    habits, left_out = _Habits(), set[str]()
    runs: dict[int | None, _Run] = defaultdict(_Run)

    def close(run: _Run) -> None:
        count = run.random_part()
        left_out.update(lesson.key for lesson in run.lessons[:count])
        habits.learn(run.lessons[count:])

    for lesson in lessons:
        if lesson.ground_truth:
            habits.learn([lesson])
            continue
        runs[lesson.annotator].add(lesson, habits.check(lesson))
        if runs[lesson.annotator].is_over:
            close(runs.pop(lesson.annotator))
    for run in runs.values():
        close(run)
    return left_out
