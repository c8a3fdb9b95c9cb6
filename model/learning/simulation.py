"""The loop replayed on a labelled corpus, whose gold spans stand in for the annotator."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from .. import constants
from ..batches import take
from ..cache import Cache
from ..presets import Preset
from ..progress import Progress, silent
from ..suggest.catalogue import BORROWED, SLOW, Setting, Spec, open_source
from ..suggest.recommender import Recommender
from ..suggest.record import Outcome, Record, outcomes
from ..suggest.source import Source
from ..text import Document, Span, trimmed_spans
from ..training import NothingToLearnError
from .builder import RecommenderBuilder
from .documents import TrainingDocument, count_words, is_held_out
from .noise import Screening, without_random
from .ranking import measure_uncertainty, rank
from .refining import refine
from .rounds import Yardsticks, learn
from .scoring import Output, Scores
from .teaching import Teaching, from_rows, guessed, relabelled, words_to_guess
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
    sources: list[Source] = field(default_factory=list)
    borrowed: Sequence[Document] = ()
    open_texts: Sequence[str] = ()  # for the sources to label, and to refine on
    self_training: bool = False  # off, as it takes several times as long as all else
    outcomes: list[list[Outcome]] = field(default_factory=list)  # of each task, newest first

    def start_from(self, described: Iterable[tuple[Spec, Any]], setting: Setting) -> None:
        """Take sources, each with its content."""
        setting = replace(setting, examples=lambda: self.documents[-constants.LLM_EXAMPLES :])
        for spec, content in described:
            if spec.kind in BORROWED:
                self.borrowed = [*self.borrowed, *relabelled(from_rows(content), spec.labels, setting.hints)]
            else:
                source = open_source(spec, content, setting)
                self.sources.append(Slow(source) if spec.kind in SLOW else source)

    def submit(self, document: Document, annotator: int | None = None) -> list[Span]:
        """Returns what was suggested for it, if the project has sources."""
        number, shown = len(self.documents), list[Span]()
        if self.sources:
            ((shown, proposals),), gold = self.recommender().weigh([document.text]), trimmed_spans(document)
            self.outcomes.insert(0, outcomes((name, s.label, context, s in gold) for s, name, context in proposals))
        new = TrainingDocument(**vars(document), key=str(number), annotator=annotator, annotated_at=number)
        self.documents.append(new)
        return shown

    def retrain(self) -> str:
        """Returns the decision on the last candidate."""
        teaching, refined = self._teaching(), None
        if self.version:
            self.sources = [s for s in self.sources if not (isinstance(s, Slow) and self._record().is_matched(s.name))]
        while True:
            documents = without_random(self.documents, self.version.lineage.learned if self.version else ())
            self.screening = Screening.of(self.documents, documents)
            fast = [each for each in self.sources if not isinstance(each, Slow)]
            by = Yardsticks(self.best, serve=partial(RecommenderBuilder(fast).build, record=self._record()))
            try:
                round_ = learn(
                    documents,
                    self.preset,
                    self.version,
                    self.seed,
                    self.device,
                    self.cache,
                    silent,
                    by,
                    teaching,
                    refined,
                )
            except NothingToLearnError:
                return "not trained"
            if round_.verdict.decision != "rejected":
                self.best = {"candidate": None, "current": self.version, "earlier": self.best}[round_.best]
                self.version = round_.version
            is_rejected, refined = round_.verdict.decision == "rejected", None
            if self.self_training and round_.asks_refining and not is_rejected:
                refined = refine(
                    documents, self.open_texts, self.preset, self.seed, self.device, self.cache, teaching=teaching
                )
            if not refined and (is_rejected or not round_.waiting):
                return round_.verdict.decision

    def recommender(self) -> Recommender:
        builder = RecommenderBuilder(self.sources)
        return builder.build(self.version, reversed(self.documents), self.screening, record=self._record())

    def _record(self) -> Record:
        return Record(self.outcomes[: constants.RECORD_TASKS])

    def _teaching(self) -> Teaching:
        done, words = {each.text for each in self.documents}, words_to_guess(self.documents)
        waiting = (text for text in self.open_texts if text not in done and not is_held_out(text))
        texts = take(waiting, count_words, words) if self.sources and words else []
        labels = {span.label for each in self.documents for span in each.spans}
        labelled = guessed(texts, self.recommender().suggest(texts), labels) if texts else []
        return Teaching(self.borrowed, labelled, "sources" * bool(self.borrowed or self.outcomes or self.sources))


class Slow:
    """A source whose answers are kept, and which is dropped once the model is as good."""

    def __init__(self, source: Source) -> None:
        self.name, self._source, self._answers = source.name, source, dict[str, list[Span]]()

    def find(self, texts: Sequence[str], progress: Progress = silent) -> list[list[Span]]:
        missing = [text for text in dict.fromkeys(texts) if text not in self._answers]
        self._answers |= zip(missing, self._source.find(missing, progress), strict=True)
        return [self._answers[text] for text in texts]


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
    project.open_texts = [document.text for document in waiting]
    if project.sources or project.borrowed:
        project.retrain()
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
