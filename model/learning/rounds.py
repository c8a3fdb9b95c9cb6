"""One round of learning: choose what to train on, train a candidate, tune it and judge it."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from pydantic import BaseModel

from .. import training
from ..cache import Cache
from ..presets import Preset
from ..progress import Progress, silent
from ..runtime.tagger import Tagger
from ..suggest.combine import FLOOR, Policy, tune
from ..suggest.recommender import remember
from ..text.scores import Evaluation, evaluate
from .documents import Lesson, is_held_out, lot, within
from .promotion import Verdict, judge

# All in words. Together they bound the cost of a round, however large the project.
_NEW_WORDS = 28_000
_HELD_OUT_WORDS = 3_000, 30_000  # the fewest that there is room for, and the most
_REPLAYED_WORDS = 30_000
_MOST_FROM_NOTHING = 100_000

_GROWTH_TO_START_ANEW = 1.5
_SPANS_TO_HOLD_OUT = 20  # fewer tell nothing, and are better learned


class Lineage(BaseModel):
    """What a model has been taught, in its own round and those that it continues."""

    learned: dict[str, str] = {}  # each lesson's key and digest
    first_words: int | None = None  # in its round from nothing; None if it goes back to a folder of the operator's


@dataclass(frozen=True)
class Version:
    tagger: Tagger
    policy: Policy
    lineage: Lineage = field(default_factory=Lineage)


@dataclass(frozen=True)
class Round:
    version: Version
    verdict: Verdict
    scores: Evaluation | None  # of the model alone, on the held-out lessons
    left_out: Counter[str]  # spans that the model cannot represent, by reason
    waiting: int  # lessons left for later rounds


def learn(
    lessons: Sequence[Lesson],
    preset: Preset,
    current: Version | None,
    seed: int = 0,
    device: str | None = None,
    cache: Cache | None = None,
    progress: Progress = silent,
) -> Round:
    held_out = [lesson for lesson in lessons if is_held_out(lesson.document.text)]
    teachable = [lesson for lesson in lessons if not is_held_out(lesson.document.text)]
    if _spans(held_out) < _SPANS_TO_HOLD_OUT or not _spans(teachable):
        held_out, teachable = [], list(lessons)
    learned = current.lineage.learned if current else {}
    teachable.reverse()  # the newest first
    old = [lesson for lesson in teachable if learned.get(lesson.key) == lesson.digest]
    unlearned = [lesson for lesson in teachable if learned.get(lesson.key) != lesson.digest]
    new = within(unlearned, _NEW_WORDS)
    if not _spans(old + new):
        new = within((lesson for lesson in unlearned if lesson.document.spans), _NEW_WORDS) or new
    taken = _digests(new)
    changed = [lesson for lesson in unlearned if lesson.key in learned and lesson.key not in taken]
    words = _words(new + changed + old)

    start = current if current and _continues(current, preset, teachable, words) else None
    if start:
        replayed = within(random.Random(len(old)).sample(old, len(old)), _REPLAYED_WORDS)
        lineage = Lineage(learned=learned | taken, first_words=start.lineage.first_words)
    else:
        replayed = within(changed + old, _MOST_FROM_NOTHING - _words(new))
        lineage = Lineage(learned=_digests(new + replayed), first_words=_words(new + replayed))
    trained = training.train(
        [lesson.document for lesson in new + replayed],
        preset,
        start=training.Start(start.tagger, len(new)) if start else None,
        seed=seed,
        device=device,
        cache=cache,
        progress=progress,
    )
    tagger = trained.tagger

    fewest, most = _HELD_OUT_WORDS
    unseen = (lesson for lesson in held_out if lesson.key not in learned)
    exam = within(sorted(unseen, key=lambda lesson: lot(lesson.document.text)), min(max(fewest, words // 6), most))
    documents, texts = [lesson.document for lesson in exam], [lesson.document.text for lesson in exam]
    readings = list(tagger.read(texts, progress))
    found = [tagger.spans(reading) for reading in readings]
    candidates = [tagger.candidates(reading, FLOOR) for reading in readings]
    policy = tune(documents, candidates, remember(teachable[::-1], _digests(teachable)), untuned(tagger))
    if current:
        verdict = judge(documents, current.tagger.predict(texts, progress=progress), found)
    else:
        verdict = Verdict("unjudged", "there is no earlier model to compare it with")
    scores = evaluate(documents, found) if _spans(exam) else None
    waiting = sum(lineage.learned.get(lesson.key) != lesson.digest for lesson in teachable)
    return Round(Version(tagger, policy, lineage), verdict, scores, trained.left_out, waiting)


def untuned(tagger: Tagger) -> Policy:
    """A preset's threshold is chosen for F1. Edits are saved best by one a third of the way from there to certainty."""
    threshold = 0.5 if tagger.preset.threshold == "argmax" else tagger.preset.threshold
    return Policy(threshold=round(threshold + (1 - threshold) / 3, 3), crossing=tagger.description.crossing)


def _continues(current: Version, preset: Preset, teachable: list[Lesson], words: int) -> bool:
    """Starting anew stops drift, and unlearns what was deleted. It is done while it is affordable."""
    first_words = current.lineage.first_words
    if first_words is None:  # the operator's model knows things that no annotation here could teach again
        return True
    if current.tagger.preset != preset:
        return False
    outgrown = (
        words >= _GROWTH_TO_START_ANEW * first_words or current.lineage.learned.keys() - _digests(teachable).keys()
    )
    return not outgrown or words > _MOST_FROM_NOTHING


def _digests(lessons: Iterable[Lesson]) -> dict[str, str]:
    return {lesson.key: lesson.digest for lesson in lessons}


def _words(lessons: Iterable[Lesson]) -> int:
    return sum(lesson.words for lesson in lessons)


def _spans(lessons: Iterable[Lesson]) -> int:
    return sum(len(lesson.document.spans) for lesson in lessons)
