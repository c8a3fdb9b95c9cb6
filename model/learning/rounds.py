"""One round of learning: choose what to train on, train a candidate, tune it and judge it."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .. import constants, training
from ..cache import Cache
from ..presets import Preset
from ..progress import Progress, silent
from ..suggest.memory import PhraseMemory
from ..suggest.tuning import tune, untuned
from ..text import Evaluation, evaluate
from .builder import remembered
from .documents import TrainingDocument, first_words, is_held_out, text_hash
from .promotion import Verdict, judge
from .version import Lineage, Version


class Round(NamedTuple):
    version: Version
    verdict: Verdict
    scores: Evaluation | None  # of the model alone, on held-out documents
    left_out: Counter[str]  # spans that the model cannot represent, by reason
    waiting: int  # documents left for later rounds


def learn(
    documents: Sequence[TrainingDocument],
    preset: Preset,
    current: Version | None,
    seed: int = 0,
    device: str | None = None,
    cache: Cache | None = None,
    progress: Progress = silent,
) -> Round:
    """Train a candidate to follow `current`: from scratch, or by a warm start with replay of older documents."""
    held_out = [each for each in documents if is_held_out(each.text)]
    trainable = [each for each in documents if not is_held_out(each.text)]
    if _spans(held_out) < constants.SPANS_TO_HOLD_OUT or not _spans(trainable):
        held_out, trainable = [], list(documents)
    trainable.reverse()  # the newest first
    before = current.lineage if current else Lineage()
    old = [each for each in trainable if before.has_learned(each)]
    unlearned = [each for each in trainable if not before.has_learned(each)]
    new = first_words(unlearned, constants.NEW_WORDS)
    if not _spans(old + new):
        new = first_words((each for each in unlearned if each.spans), constants.NEW_WORDS) or new
    taken = _digests(new)
    changed = [each for each in unlearned if each.key in before.learned and each.key not in taken]
    words, start = _words(new + changed + old), None

    if current and _continues(current, preset, trainable, words):
        start = training.WarmStart(current.tagger, len(new))
        replayed = first_words(random.Random(len(old)).sample(old, len(old)), constants.REPLAYED_WORDS)
        lineage = Lineage(learned=before.learned | taken, first_words=before.first_words)
    else:
        replayed = first_words(changed + old, constants.FROM_SCRATCH_WORDS - _words(new))
        lineage = Lineage(learned=_digests(new + replayed), first_words=_words(new + replayed))
    chosen = new + replayed
    trained = training.train(chosen, preset, start=start, seed=seed, device=device, cache=cache, progress=progress)

    tagger, (fewest, most) = trained.tagger, constants.JUDGED_WORDS
    unseen = sorted((each for each in held_out if each.key not in before.learned), key=lambda e: text_hash(e.text))
    test = first_words(unseen, min(max(fewest, words // 6), most))
    texts = [each.text for each in test]
    probabilities = list(tagger.read(texts, progress))
    found = [tagger.spans(each) for each in probabilities]
    candidates = [tagger.candidates(each, constants.LOWEST_SCORE) for each in probabilities]
    rule = tune(test, candidates, PhraseMemory(remembered(trainable)), untuned(tagger))
    if current:
        verdict = judge(test, current.tagger.predict(texts, progress=progress), found)
    else:
        verdict = Verdict("unjudged", "there is no earlier model to compare it with")
    scores = evaluate(test, found) if _spans(test) else None
    waiting = sum(not lineage.has_learned(each) for each in trainable)
    return Round(Version(tagger, rule, lineage), verdict, scores, trained.left_out, waiting)


def _continues(current: Version, preset: Preset, trainable: list[TrainingDocument], words: int) -> bool:
    """Whether to warm-start. Training from scratch ends drift and unlearns what was deleted, but costs more."""
    if current.lineage.first_words is None:  # an imported model knows things that no annotation here could teach again
        return True
    if current.tagger.preset != preset:
        return False
    has_grown = words >= constants.GROWTH_TO_RESTART * current.lineage.first_words
    deleted = current.lineage.learned.keys() - _digests(trainable).keys()
    return not (has_grown or deleted) or words > constants.FROM_SCRATCH_WORDS


def _digests(documents: Iterable[TrainingDocument]) -> dict[str, str]:
    return {document.key: document.digest for document in documents}


def _words(documents: Iterable[TrainingDocument]) -> int:
    return sum(document.words for document in documents)


def _spans(documents: Iterable[TrainingDocument]) -> int:
    return sum(len(document.spans) for document in documents)
