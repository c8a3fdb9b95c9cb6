"""The loop replayed on a labelled corpus, whose gold spans stand in for the annotator."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from .. import constants
from ..batches import take
from ..cache import Cache
from ..presets import Preset
from ..progress import Progress, silent
from ..suggest.recommender import Recommender
from ..text import Document
from ..training import NothingToLearnError
from .builder import RecommenderBuilder
from .documents import TrainingDocument, count_words
from .noise import Screening, without_random
from .ranking import measure_uncertainty, rank
from .rounds import Yardsticks, learn
from .scoring import Output, Scores
from .version import Version


@dataclass
class Project:
    """What the server and the workers do for a project, with lists in place of the database."""

    preset: Preset
    cache: Cache | None = None
    device: str | None = None
    seed: int = 0
    documents: list[TrainingDocument] = field(default_factory=list)
    version: Version | None = None
    best: Version | None = None
    screening: Screening = field(default_factory=Screening)

    def submit(self, document: Document, annotator: int | None = None) -> None:
        number = len(self.documents)
        new = TrainingDocument(**vars(document), key=str(number), annotator=annotator, annotated_at=number)
        self.documents.append(new)

    def retrain(self) -> str:
        """Returns the decision on the candidate."""
        while True:
            documents = without_random(self.documents, self.version.lineage.learned if self.version else ())
            self.screening = Screening.of(self.documents, documents)
            by = Yardsticks(self.best)
            try:
                round_ = learn(documents, self.preset, self.version, self.seed, self.device, self.cache, yardsticks=by)
            except NothingToLearnError:
                return "not trained"
            if round_.verdict.decision != "rejected":
                self.best = {"candidate": None, "current": self.version, "earlier": self.best}[round_.best]
                self.version = round_.version
            if round_.verdict.decision == "rejected" or not round_.waiting:
                return round_.verdict.decision

    def recommender(self) -> Recommender:
        return RecommenderBuilder().build(self.version, reversed(self.documents), self.screening)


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
    f1_interval: Sequence[float] = ()
    model_f1_interval: Sequence[float] = ()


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
    words = spans = 0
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
        model, served = Scores.of(test, Output.of(project.recommender(), [document.text for document in test]))
        score, intervals = served.overall, [each.as_dict()["f1_interval"] for each in (served, model)]
        scores = score.precision, score.recall, score.f1, score.saved, model.overall.f1
        yield Point(len(project.documents), words, spans, *scores, decision, *intervals)
    progress("ranked order" if ranked else "random order", rounds, rounds)


def _reordered(version: Version, waiting: list[Document], count: int) -> list[Document]:
    """The best of a sample first, and the rest of that sample last, so that a large pool is read in turns."""
    sample = take((each.text for each in waiting), count_words, constants.SAMPLE_WORDS)
    best, size = rank([*map(measure_uncertainty, version.tagger.read(sample))], count), len(sample)
    return [waiting[index] for index in (*best, *range(size, len(waiting)), *sorted(set(range(size)) - set(best)))]


def cost_of(goal: Point, curve: Sequence[Point], score: str = "model_f1") -> tuple[float, float] | None:
    """The words and spans at which a curve first reaches the goal's score, read off the line between two rounds."""
    for before, point in zip([curve[0], *curve], curve, strict=False):
        low, wanted, high = (getattr(each, score) for each in (before, goal, point))
        if high >= wanted:
            back = (high - wanted) / (high - low) if point is not before else 0
            return point.words - back * (point.words - before.words), point.spans - back * (point.spans - before.spans)
    return None
