"""The loop replayed on a labelled corpus, whose gold spans stand in for the annotator."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from ..cache import Cache
from ..presets import Preset
from ..progress import Progress, silent
from ..suggest.combine import Policy
from ..suggest.recommender import Assistant, remember
from ..text.scores import evaluate
from ..text.spans import Document
from ..training import NothingToLearnError
from .documents import Lesson, count_words
from .noise import looks_random
from .ranking import SAMPLE_WORDS, find_doubts, rank
from .rounds import Version, learn


@dataclass
class Project:
    """What the server and the workers do for a project, with lists in place of the database."""

    preset: Preset
    cache: Cache | None = None
    device: str | None = None
    seed: int = 0
    lessons: list[Lesson] = field(default_factory=list)
    version: Version | None = None

    def submit(self, document: Document) -> None:
        self.lessons.append(Lesson(str(len(self.lessons)), document))

    def retrain(self) -> str:
        """Returns the decision on the candidate."""
        while True:
            try:
                round_ = learn(self._trusted(), self.preset, self.version, self.seed, self.device, self.cache)
            except NothingToLearnError:
                return "not trained"
            if round_.verdict.decision != "rejected":
                self.version = round_.version
            if round_.verdict.decision == "rejected" or not round_.waiting:
                return round_.verdict.decision

    def assistant(self) -> Assistant:
        if self.version is None:
            return Assistant(None, Policy(), remember(self._trusted(), {}))
        memory = remember(self._trusted(), self.version.lineage.learned)
        return Assistant(self.version.tagger, self.version.policy, memory)

    def _trusted(self) -> list[Lesson]:
        left_out = looks_random(self.lessons, self.version.lineage.learned if self.version else ())
        return [lesson for lesson in self.lessons if lesson.key not in left_out]


@dataclass(frozen=True)
class Point:
    """What has been labelled after a round, and how good the suggestions for the test texts then are."""

    tasks: int
    words: int
    spans: int
    precision: float
    recall: float
    f1: float
    saved: float  # the share of edits
    model_f1: float  # of the model alone, at its preset's threshold
    decision: str


def replay(
    project: Project,
    pool: Sequence[Document],
    test: Sequence[Document],
    *,
    ranked: bool,
    rounds: int,
    step: int,
    progress: Progress = silent,
) -> Iterator[Point]:
    """Each round reads as many words as `step` average texts have. The first round is random in either order."""
    waiting = random.Random(project.seed).sample(list(pool), len(pool))
    round_words = step * sum(count_words(document.text) for document in pool) / len(pool)
    texts, words, spans = [document.text for document in test], 0, 0
    for number in range(1, rounds + 1):
        progress("ranked order" if ranked else "random order", number - 1, rounds)
        if not waiting:
            break
        if ranked and project.version:
            waiting = _reordered(project.version, waiting, 4 * step)
        while waiting:
            project.submit(document := waiting.pop(0))
            words, spans = words + count_words(document.text), spans + len(document.spans)
            if words >= number * round_words:
                break
        decision = project.retrain()
        score, model_f1 = evaluate(test, project.assistant().suggest(texts)).overall, 0.0
        if project.version:
            model_f1 = evaluate(test, project.version.tagger.predict(texts)).overall.f1
        scores = score.precision, score.recall, score.f1, score.saved, model_f1
        yield Point(len(project.lessons), words, spans, *scores, decision)
    progress("ranked order" if ranked else "random order", rounds, rounds)


def _reordered(version: Version, waiting: list[Document], count: int) -> list[Document]:
    """The best of a sample first, and the rest of that sample last, so that a large pool takes turns."""
    size = words = 0
    while size < len(waiting) and words < SAMPLE_WORDS:
        size, words = size + 1, words + count_words(waiting[size].text)
    best = rank([find_doubts(each) for each in version.tagger.read([each.text for each in waiting[:size]])], count)
    return [waiting[index] for index in (*best, *range(size, len(waiting)), *sorted(set(range(size)) - set(best)))]


def mean_curve(runs: Sequence[Sequence[Point]]) -> list[Point]:
    def mean(points: Sequence[Point], name: str) -> float:
        return sum(getattr(point, name) for point in points) / len(points)

    return [
        replace(points[0], **{name: mean(points, name) for name in vars(points[0]) if name != "decision"})
        for points in zip(*runs, strict=False)
    ]


def cost_of(goal: Point, curve: Sequence[Point], score: str = "model_f1") -> tuple[float, float] | None:
    """The words and spans at which a curve first reaches the goal's score, read off the line between two rounds."""
    for before, point in zip([curve[0], *curve], curve, strict=False):
        low, wanted, high = (getattr(each, score) for each in (before, goal, point))
        if high >= wanted:
            back = (high - wanted) / (high - low) if point is not before else 0
            return point.words - back * (point.words - before.words), point.spans - back * (point.spans - before.spans)
    return None
