"""One training, or *round*: train the new model (the *candidate*) that a plan describes, and judge it."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Literal, NamedTuple

from .. import constants, training
from ..cache import Cache
from ..presets import Preset
from ..progress import Progress, silent
from ..scoring.nesting import Nesting
from ..suggest.recommender import Recommender
from ..text import Document, Span, Weight
from ..training.self_training import self_train
from .documents import TrainingDocument, text_hash, up_to_words
from .evaluation import Output, Scores
from .plan import Plan
from .promotion import Verdict, against_best, judge, judge_details
from .training_set import Origin, TrainingSet
from .version import Version

Leader = Literal["candidate", "serving", "earlier"]
Serve = Callable[[Version | None, Sequence[TrainingDocument]], Recommender]
"""Gives a version's recommender, whose memory and scorer know only these documents, newest first."""


@dataclass(frozen=True)
class Trainer:
    """How models are trained here."""

    preset: Preset
    seed: int = 0
    device: str | None = None
    cache: Cache | None = None
    progress: Progress = silent

    def train(self, plan: Plan, texts: TrainingSet) -> tuple[Version, Counter[str]]:
        """The candidate; and the spans that it cannot represent, by reason."""
        labelled = [each for each in plan.texts if each.origin is not Origin.BY_MODEL]
        start = training.WarmStart(plan.start.tagger, plan.new) if plan.start else None
        fit = partial(training.train, start=start)
        if unlabelled := [each.document.text for each in plan.texts[len(labelled) :]]:
            fit = partial(self_train, unlabelled=unlabelled)
        tagger, _, left_out, _ = fit(
            [each.document for each in labelled],
            preset=self.preset,
            weights=[Weight(each.weight, each.origin is Origin.BY_SOURCES) for each in labelled],
            seed=self.seed,
            device=self.device,
            cache=self.cache,
            progress=self.progress,
        )
        if plan.start and not plan.lineage.base:  # counted anew, so that a nesting which was corrected is forgotten
            tagger.set_nesting(Nesting(chain.from_iterable(each.document.pairs for each in texts.texts)))
        return Version(tagger, plan.lineage), left_out


class Rivals(NamedTuple):
    """What a candidate is compared with."""

    serving: Version | None
    best: Version | None = None  # the best earlier version, unless that is the one that serves


class Judged(NamedTuple):
    verdict: Verdict
    best: Leader  # which version is the best from now on
    scores: Scores | None  # on held-out texts
    test_scores: Scores | None
    waiting: int  # annotated texts that are left for later rounds


def assess(candidate: Version, rivals: Rivals, texts: TrainingSet, serve: Serve, progress: Progress = silent) -> Judged:
    """Each version is served with the same memory and scorer, which know no held-out text."""
    (serving, best), model, (fewest, most) = rivals, candidate.lineage, constants.JUDGED_WORDS
    seen = {*model.maybe_seen, *model.learned, *(serving.lineage.learned if serving else ())}
    unseen = sorted((each for each in texts.held_out if each.key not in seen), key=lambda each: text_hash(each.text))
    held_out = up_to_words(unseen, min(max(fewest, texts.words // 6), most))
    test_set = [each for each in texts.test_set if each.key not in model.maybe_seen]
    recommender = serve(candidate, texts.annotated)
    output, on_test_set = (Output.of(recommender, _texts(part), progress) for part in (held_out, test_set))

    def suggestions(version: Version) -> list[Document]:
        return [each.shown for each in serve(version, texts.annotated).annotate(_texts(held_out), progress=progress)]

    if best is None or texts.lacks(best.lineage) or texts.bars(best.lineage):  # then it is no fair rival
        best = serving
    is_best = True
    if serving is None or best is None:
        verdict = Verdict("unjudged", "there is no earlier model to compare it with")
    elif any(each.key in serving.lineage.learned and each.key not in model.learned for each in texts.annotated):
        verdict = Verdict("unfinished", "it has yet to learn some texts that the version in use has learned")
    elif texts.bars(serving.lineage):
        verdict = Verdict("unjudged", "the last version had learned a text that has to be forgotten")
    else:
        of_serving, is_best = suggestions(serving), False
        verdict = judge(held_out, _spans_of(of_serving), _spans_of(output.served))
        verdict = judge_details(held_out, of_serving, output.served) or verdict
        if verdict.decision != "rejected":
            later = [each.annotated_at > best.lineage.until for each in held_out]
            of_best = of_serving if best is serving else suggestions(best)
            decline, is_best = against_best(held_out, later, _spans_of(of_best), _spans_of(output.served))
            verdict = decline or verdict

    leader: Leader = "candidate" if is_best else "serving" if best is serving else "earlier"
    waiting = sum(not model.has_learned(each) for each in texts.annotated)
    return Judged(verdict, leader, _scores(held_out, output), _scores(test_set, on_test_set), waiting)


def _scores(documents: Sequence[Document], output: Output) -> Scores | None:
    return Scores.of(documents, output) if any(each.spans or each.choices for each in documents) else None


def _texts(documents: Iterable[Document]) -> list[str]:
    return [each.text for each in documents]


def _spans_of(documents: Iterable[Document]) -> list[Sequence[Span]]:
    return [each.spans for each in documents]
