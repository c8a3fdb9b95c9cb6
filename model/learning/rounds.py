"""One round of learning: choose what to train on, train a candidate, tune it and judge it."""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import dataclass, replace
from itertools import chain
from typing import Literal, NamedTuple

from .. import constants, training
from ..cache import Cache
from ..presets import Preset
from ..progress import Progress, silent
from ..suggest.recommender import Recommender
from ..suggest.tuning import gate_details, tune, untuned
from ..text import Document, Nesting, Span, Weight, pairs_in
from .builder import RecommenderBuilder
from .documents import TrainingDocument, first_words, split_held_out, text_hash, text_id
from .promotion import Verdict, against_best, judge, judge_details
from .refining import ask_for_refining
from .scoring import Output, Scores
from .teaching import Teaching
from .version import Lineage, Version

Leader = Literal["candidate", "current", "earlier"]
Serve = Callable[[Version, Sequence[TrainingDocument]], Recommender]
"""Gives a version's recommender, whose memory is of these documents, newest first."""


@dataclass(frozen=True)
class Yardsticks:
    """What a candidate is measured by, besides the current version and the held-out texts."""

    best: Version | None = None  # the best earlier version, unless that is the current one
    test_set: Sequence[TrainingDocument] = ()  # only scored: it decides nothing
    serve: Serve | None = None


class Round(NamedTuple):
    version: Version
    verdict: Verdict
    best: Leader  # which version is the best from now on
    scores: Scores | None  # on held-out documents
    test_scores: Scores | None
    left_out: Counter[str]  # spans that the model cannot represent, by reason
    waiting: int  # documents left for later rounds
    asks_refining: bool  # whether it is time for a slow training in the background


class _Choice(NamedTuple):
    documents: list[TrainingDocument]
    start: training.WarmStart | None
    lineage: Lineage
    words: int  # that the project could be trained on now


def learn(
    documents: Sequence[TrainingDocument],
    preset: Preset,
    current: Version | None,
    seed: int = 0,
    device: str | None = None,
    cache: Cache | None = None,
    progress: Progress = silent,
    yardsticks: Yardsticks | None = None,
    teaching: Teaching | None = None,
    refined: Version | None = None,
    deleted_tasks: Set[int] = frozenset(),
) -> Round:
    """Train a candidate to follow `current`: from scratch, or by a warm start with replay of older documents.

    It goes on from a `refined` model instead of the current one, unless the project has changed too much for that.
    """
    yardsticks, before = yardsticks or Yardsticks(), current.lineage if current else Lineage()
    barred = {text_id(each.text) for each in yardsticks.test_set}
    in_test_set = {each.key: id_ for each in (documents if barred else ()) if (id_ := text_id(each.text)) in barred}
    held_out, trainable = split_held_out([each for each in documents if each.key not in in_test_set])
    teaching = teaching or Teaching()

    def knows_test_set(model: Lineage) -> bool:
        has_seen = not (model.learned.keys().isdisjoint(in_test_set) and barred.isdisjoint(model.open_texts))
        return has_seen and model.first_words is not None

    def following(version: Version | None) -> _Choice:
        model = version.lineage if version else Lineage()
        is_retaught = model.first_words is not None and model.taught_by != teaching.basis
        knows_deleted = not deleted_tasks.isdisjoint(model.open_tasks) and _is_small(trainable)
        return _choose(trainable, preset, version, restart=knows_test_set(model) or is_retaught or knows_deleted)

    behind = _words(each for each in trainable if not (refined and refined.lineage.has_learned(each)))
    is_usable = refined and before.first_words is not None and behind <= constants.NEW_WORDS
    from_refined = following(refined) if is_usable else None
    choice = from_refined if from_refined and from_refined.start else following(current)
    chosen, start, lineage, words = choice
    if refined and choice is not from_refined:  # it is dropped, so another is due
        lineage.refining = Lineage().refining
    own = barred | {text_id(each.text) for each in documents} if teaching.basis else barred
    extras, lineage.taught_by = teaching.extras(constants.BORROWED_WORDS, own, seed), teaching.basis
    lineage.has_guesses = bool(teaching.guessed)
    trained = training.train(
        [*chosen, *(each.document for each in extras)],
        preset,
        start=start,
        weights=[*[Weight()] * len(chosen), *(each.weight for each in extras)],
        seed=seed,
        device=device,
        cache=cache,
        progress=progress,
    )

    tagger, (fewest, most) = trained.tagger, constants.JUDGED_WORDS
    learned = before.learned.keys() | lineage.learned.keys()
    unseen = sorted((each for each in held_out if each.key not in learned), key=lambda each: text_hash(each.text))
    judged = first_words(unseen, min(max(fewest, words // 6), most))
    texts, serve = [each.text for each in judged], yardsticks.serve or RecommenderBuilder().build
    read = list(tagger.read(texts, progress))
    tagger.calibrate(judged, read)
    if start and lineage.first_words is not None:  # counted anew, so that a nesting which was corrected is forgotten
        borrowed = (pairs_in(each.spans) for each in teaching.borrowed)
        tagger.set_nesting(Nesting(chain(*(each.pairs for each in trainable), *borrowed)))
    version = Version(tagger, untuned(tagger), lineage)
    found = [tagger.calibrated(tagger.candidates(each, constants.LOWEST_SCORE)) for each in read]
    at_first = serve(version, trainable)
    rule = version.rule.model_copy(update={"nesting": at_first.rule.nesting, "seen": at_first.rule.seen})
    version = replace(version, rule=tune(judged, found, at_first.memory, rule))
    recommender = serve(version, trainable)
    output = Output.decoded(recommender, read, progress)
    if (gated := gate_details(judged, output.served, version.rule)) != version.rule:
        version, output = replace(version, rule=gated), output.under(gated)
        recommender = serve(version, trainable)

    def suggestions(earlier: Version) -> list[Document]:
        return serve(earlier, trainable).annotate(texts, progress=progress)

    best, is_best = yardsticks.best, True
    # One that has learned what is now deleted, left out or held out is no fair rival.
    if best is None or not best.lineage.learned.keys() <= {each.key for each in trainable}:
        best = current
    if current is None or best is None:
        verdict = Verdict("unjudged", "there is no earlier model to compare it with")
    elif knows_test_set(before):
        verdict = Verdict("unjudged", "the version before it had learned texts of the test set")
    else:
        of_current, is_best = suggestions(current), False
        verdict = judge(judged, _spans_of(of_current), _spans_of(output.served))
        verdict = judge_details(judged, of_current, output.served) or verdict
        if verdict.decision != "rejected":
            later = [each.annotated_at > best.lineage.until for each in judged]
            of_best = of_current if best is current else suggestions(best)
            decline, is_best = against_best(judged, later, _spans_of(of_best), _spans_of(output.served))
            verdict = decline or verdict

    seen = {id_ for key, id_ in in_test_set.items() if key in lineage.learned}  # by a model that was imported
    test_set = [each for each in yardsticks.test_set if text_id(each.text) not in seen]
    on_test_set = Output.of(recommender, [each.text for each in test_set], progress)
    scores = (Scores.of(*pair) if _spans(pair[0]) else None for pair in ((judged, output), (test_set, on_test_set)))
    waiting = sum(not lineage.has_learned(each) for each in trainable)
    asks_refining = not waiting and ask_for_refining(lineage, preset, words)
    leader: Leader = "candidate" if is_best else "current" if best is current else "earlier"
    return Round(version, verdict, leader, next(scores), next(scores), trained.left_out, waiting, asks_refining)


def _choose(trainable: list[TrainingDocument], preset: Preset, current: Version | None, restart: bool) -> _Choice:
    """What one round has room for."""
    before = current.lineage if current else Lineage()
    old = [each for each in trainable if before.has_learned(each)]
    unlearned = [each for each in trainable if not before.has_learned(each)]
    new = first_words(unlearned, constants.NEW_WORDS)
    if not _spans(old + new):
        new = first_words((each for each in unlearned if each.spans), constants.NEW_WORDS) or new
    taken, until = _digests(new), max((each.annotated_at for each in trainable), default=0)
    changed = [each for each in unlearned if each.key in before.learned and each.key not in taken]
    words = _words(new + changed + old)
    if current and not restart and _continues(current, preset, trainable, words):
        replayed = first_words(random.Random(len(old)).sample(old, len(old)), constants.REPLAYED_WORDS)
        lineage = before.model_copy(update={"learned": before.learned | taken, "until": until})
        return _Choice(new + replayed, training.WarmStart(current.tagger, len(new)), lineage, words)
    chosen = new + first_words(changed + old, constants.FROM_SCRATCH_WORDS - _words(new))
    return _Choice(chosen, None, Lineage(learned=_digests(chosen), first_words=_words(chosen), until=until), words)


def _continues(current: Version, preset: Preset, trainable: list[TrainingDocument], words: int) -> bool:
    """Whether to warm-start. Training from scratch ends drift and unlearns what was deleted, but costs more."""
    if current.lineage.first_words is None:  # an imported model knows things that no annotation here could teach again
        return True
    is_left_to_refining = preset.own_lane and _is_small(trainable)
    if current.tagger.preset != preset and not is_left_to_refining:
        return False
    has_grown = not is_left_to_refining and words >= constants.GROWTH_TO_RESTART * current.lineage.first_words
    deleted = current.lineage.learned.keys() - _digests(trainable).keys()
    return not (has_grown or deleted) or words > constants.FROM_SCRATCH_WORDS


def _is_small(trainable: Iterable[TrainingDocument]) -> bool:
    """Whether one training from scratch can take them all."""
    return _words(trainable) <= constants.FROM_SCRATCH_WORDS


def _digests(documents: Iterable[TrainingDocument]) -> dict[str, str]:
    return {document.key: document.digest for document in documents}


def _words(documents: Iterable[TrainingDocument]) -> int:
    return sum(document.words for document in documents)


def _spans(documents: Iterable[TrainingDocument]) -> int:
    return sum(len(document.spans) for document in documents)


def _spans_of(documents: Iterable[Document]) -> list[Sequence[Span]]:
    return [document.spans for document in documents]
