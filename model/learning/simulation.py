"""The loop replayed on a labelled corpus, whose gold spans stand in for the annotator."""

import random
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from .. import constants
from ..batches import take
from ..cache import Cache
from ..presets import Preset
from ..progress import Progress, silent
from ..scoring.fitting import Row, Rows
from ..suggest.catalogue import BORROWED, SLOW, Spec, open_source
from ..suggest.recommender import Recommender, Suggested
from ..suggest.record import Outcome, credited, is_matched, outcomes
from ..suggest.source import Brief, Source
from ..text import Document, Span, trimmed_details, trimmed_spans
from ..training import NothingToLearnError
from .builder import RecommenderBuilder
from .documents import Mended, TrainingDocument, count_words, is_held_out
from .evaluation import Output, Scores
from .noise import random_work
from .plan import Plan, plan, plan_refining, refining_is_due
from .ranking import measure_uncertainty, rank
from .rounds import Judged, Rivals, Trainer, assess
from .teaching import borrowed_texts, from_rows, guessed, words_to_guess
from .training_set import Origin, TrainingSet, TrainingText
from .version import Version
from .vote import Vote
from .weights import Evidence, to_learn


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
    careless: Mapping[Any, float] = field(default_factory=dict)  # the weights from a review
    mended: Mapping[str, Mended] = field(default_factory=dict)
    sources: list[Source] = field(default_factory=list)
    borrowed: Sequence[TrainingText] = ()
    open_texts: Sequence[str] = ()  # for the sources to label, and to refine on
    self_training: bool = False  # off, as it takes several times as long as all else
    refining_failed_at: int = 0
    rows: dict[str, Rows] = field(default_factory=dict)  # by task
    outcomes: list[list[Outcome]] = field(default_factory=list)  # of each task, newest first
    _builder: RecommenderBuilder = field(default_factory=RecommenderBuilder, init=False)

    def start_from(self, described: Iterable[tuple[Spec, Any]], brief: Brief) -> None:
        """Take sources, each with its content."""
        brief = replace(brief, examples=lambda: self.documents[-constants.LLM_EXAMPLES :])
        for spec, content in described:
            if spec.kind in BORROWED:
                by_key = {f"{spec.name}/{number}": each for number, each in enumerate(from_rows(content))}
                self.borrowed = [*self.borrowed, *borrowed_texts(by_key, spec.name, spec.labels, brief.hints)]
            else:
                source = open_source(spec, content, brief)
                self.sources.append(Slow(source) if spec.kind in SLOW else source)

    def submit(self, document: Document, annotator: int | None = None) -> list[Span]:
        """Returns what was suggested for it."""
        (suggested,), number = self.recommender().annotate([document.text]), len(self.documents)
        self.rows[str(number)], kept = rows_of(suggested, document), trimmed_spans(document)
        judged = ((name, at.span.label, at.span in kept) for at in suggested.candidates for name in credited(at))
        self.outcomes.insert(0, outcomes(judged))
        new = TrainingDocument(**vars(document), key=str(number), annotator=annotator, annotated_at=number)
        self.documents.append(new)
        return list(suggested.shown.spans)

    def retrain(self) -> str:
        """Train until no round is due. Returns the decision on the last candidate."""
        self.sources = [s for s in self.sources if not (isinstance(s, Slow) and is_matched(s.name, self.outcomes))]
        taught, last = self._guessed(), self.version
        while True:
            self._weigh(last.lineage.learned if last else ())
            documents = [*to_learn(self.documents, self.mended)]
            texts = TrainingSet.of(documents, [*self.borrowed, *taught])
            try:
                last, judged = self.round(plan(texts, last, self.preset), texts)
            except NothingToLearnError:
                return "not trained"
            if judged.verdict.decision == "rejected" or not judged.waiting:
                return self._refine(documents, texts.words) or judged.verdict.decision

    def recommender(self) -> Recommender:
        self._builder.other_sources = self.sources
        return self._builder.build(self.version, reversed(self.documents), rows=self.rows)

    def round(self, planned: Plan, texts: TrainingSet) -> tuple[Version, Judged]:
        candidate, _ = Trainer(self.preset, self.seed, self.device, self.cache).train(planned, texts)
        builder = RecommenderBuilder([each for each in self.sources if not isinstance(each, Slow)])
        judged = assess(candidate, Rivals(self.version, self.best), texts, partial(builder.build, rows=self.rows))
        if judged.verdict.decision in ("promoted", "unjudged"):
            self.best = {"candidate": None, "serving": self.version, "earlier": self.best}[judged.best]
            self.version = candidate
        return candidate, judged

    def _weigh(self, learned: Container[str]) -> None:
        """Give each document the weight that today's evidence leaves it."""

        def weighed(evidence: Evidence) -> list[TrainingDocument]:
            votes = (Vote(each.annotator, True, each.ground_truth, each.annotated_at) for each in self.documents)
            pairs = ((each, evidence.weigh(each.task, vote)) for each, vote in zip(self.documents, votes, strict=True))
            return [each if each.weight == new.weight else replace(each, **new._asdict()) for each, new in pairs]

        trusted = [each for each in weighed(Evidence(careless=self.careless)) if each.weight == 1]
        self.documents = weighed(Evidence(careless=self.careless, random=random_work(trusted, learned)))

    def _refine(self, documents: Sequence[TrainingDocument], words: int) -> str | None:
        """Returns the decision on the refined model, if one was due and has been trained."""
        current, decision = self.version, None
        if self.self_training and current and refining_is_due(current, self.preset, words, self.refining_failed_at):
            waiting = self._open(constants.UNLABELLED_WORDS[1]).items()
            unlabelled = [TrainingText(TrainingDocument(text, key=key), Origin.BY_MODEL) for key, text in waiting]
            texts = TrainingSet.of(documents, [*self.borrowed, *unlabelled])
            if planned := plan_refining(texts, self.preset):
                decision = self.round(planned, texts)[1].verdict.decision
            self.refining_failed_at = words if self.version is current else 0
        return decision

    def _guessed(self) -> list[TrainingText]:
        texts = self._open(words_to_guess(self.documents) if self.sources else 0)
        found = replace(self.recommender(), model=None).annotate([*texts.values()])
        labels = {span.label for each in self.documents for span in each.spans}
        return guessed({key: each.shown for key, each in zip(texts, found, strict=True)}, labels)

    def _open(self, words: int) -> dict[str, str]:
        """The first texts that nobody has annotated and that are not held out, by key."""
        done = {each.text for each in self.documents}
        keyed = ((f"open {number}", text) for number, text in enumerate(self.open_texts))
        waiting = ((key, text) for key, text in keyed if text not in done and not is_held_out(text))
        return dict(take(waiting, lambda each: count_words(each[1]), words)) if words else {}


def rows_of(suggested: Suggested, annotated: Document) -> Rows:
    """What the scorer learns from one text."""
    kept = trimmed_spans(annotated) | trimmed_details(annotated)
    return Rows(Row(features, each in kept) for each, features in (*suggested.candidates, *suggested.details))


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
    model_f1: float  # of the model alone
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
            waiting = reordered(project.version, waiting, 4 * step)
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


def reordered(version: Version, waiting: list[Document], count: int) -> list[Document]:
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
