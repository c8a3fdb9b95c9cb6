"""What a round of training does, and why. Nothing here reads a database or needs torch."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .. import constants
from ..batches import take
from ..presets import Preset
from .documents import TrainingDocument, text_id, up_to_words
from .training_set import Origin, TrainingSet, TrainingText
from .version import Lineage, Version


@dataclass(frozen=True)
class Plan:
    reason: str
    start: Version | None  # the model that it continues, if any
    texts: list[TrainingText]
    new: int  # of the first texts are new to that model, and the rest are replayed against forgetting
    lineage: Lineage  # of the model that it gives


def plan(texts: TrainingSet, current: Version | None, preset: Preset, base: Version | None = None) -> Plan:
    """Choose where the next model starts from and what it reads, and say why.

    `base` is the imported model that the `current` one started from, if any.
    """
    reason = _why_start_again(texts, current, preset) if current else "there is no model yet"
    if current and not reason:
        return _continuing("the last model is continued", current, texts)
    return _continuing(reason, base, texts) if base else _from_nothing(reason, texts, current)


def plan_refining(texts: TrainingSet, preset: Preset) -> Plan | None:
    """A slow training from nothing, which also learns from open tasks. None if they are too few to be worth it."""
    words = sum(each.document.words for each in texts.having(Origin.BY_MODEL))
    if words < constants.UNLABELLED_WORDS[0] and not preset.own_lane:
        return None
    chosen = up_to_words(texts.annotated, constants.FROM_SCRATCH_WORDS)
    return _reading("it is a refining", None, chosen, [], texts, Lineage(start_words=_words(chosen), is_refined=True))


def refining_is_due(current: Version, preset: Preset, words: int, failed_at: int = 0) -> bool:
    """In a project of so many words. `failed_at` are those that it had at the last refining, if that came to nothing.

    None is for an imported model, which a training from nothing would lose, for one that sources still teach, or
    for one that makes only choices.
    """
    model = current.lineage
    last = max(failed_at, model.start_words if model.is_refined and current.tagger.preset == preset else 0)
    fewest = max(0 if preset.own_lane else constants.WORDS_TO_REFINE, constants.GROWTH_TO_REFINE * last)
    is_fit = bool(current.tagger.labels) and not (model.base or model.is_taught)
    return is_fit and fewest <= words <= constants.FROM_SCRATCH_WORDS


def _why_start_again(texts: TrainingSet, current: Version, preset: Preset) -> str:
    """Empty if there is no reason. Starting again unlearns what is gone and ends any drift, but it costs more."""
    model, is_small = current.lineage, texts.words <= constants.FROM_SCRATCH_WORDS
    if texts.bars(model):
        return "the last model had learned a text that is erased, no longer lent or in the test set"
    if model.is_taught or texts.having(Origin.BY_SOURCES):
        return "what the sources teach changes with each round"
    if model.lenders != texts.lenders:
        return "there is a new source of borrowed texts"
    if is_small and texts.lacks(model):
        return "the last model had learned a text that is now deleted, left out or held out"
    if model.base or (preset.own_lane and is_small):  # a base keeps its preset, and a slow one is left to the refining
        return ""
    if current.tagger.preset != preset:
        return "the preset has changed"
    if is_small and texts.words >= constants.GROWTH_TO_RESTART * model.start_words:
        return "the annotations have grown by half"
    return ""


def _continuing(reason: str, start: Version, texts: TrainingSet) -> Plan:
    """A warm start with replay."""
    new = _new(texts, start.lineage)
    old = [each for each in texts.annotated if start.lineage.has_learned(each)]
    replayed = up_to_words(random.Random(len(old)).sample(old, len(old)), constants.REPLAYED_WORDS)
    return _reading(reason, start, new, replayed, texts, start.lineage)


def _from_nothing(reason: str, texts: TrainingSet, current: Version | None) -> Plan:
    """It takes as much new text as any round, and then the newest of what the current model had learned."""
    before = current.lineage if current else Lineage()
    taken = {each.key for each in _new(texts, before)}
    known = (each for each in texts.annotated if each.key in before.learned and each.key not in taken)
    chosen = [each for each in texts.annotated if each.key in taken]
    chosen += up_to_words(known, constants.FROM_SCRATCH_WORDS - _words(chosen))
    return _reading(reason, None, chosen, [], texts, Lineage(start_words=_words(chosen)))


def _new(texts: TrainingSet, model: Lineage) -> list[TrainingDocument]:
    """The newest that a model has not learned, as many as a round has room for. Any more wait for the next."""
    unlearned = [each for each in texts.annotated if not model.has_learned(each)]
    new = up_to_words(unlearned, constants.NEW_WORDS)
    if any(each.spans for each in new) or any(each.spans and model.has_learned(each) for each in texts.annotated):
        return new
    return up_to_words((each for each in unlearned if each.spans), constants.NEW_WORDS) or new


def _reading(
    reason: str,
    start: Version | None,
    new: Sequence[TrainingDocument],
    replayed: Sequence[TrainingDocument],
    texts: TrainingSet,
    before: Lineage,
) -> Plan:
    """With the open tasks, and a sample of the borrowed texts."""
    borrowed = texts.having(Origin.BORROWED)
    shuffled = random.Random(texts.words).sample(borrowed, len(borrowed))
    borrowed = take(shuffled, lambda each: each.document.words, constants.BORROWED_WORDS)
    open_texts = [*texts.having(Origin.BY_SOURCES), *texts.having(Origin.BY_MODEL)]
    changes = {
        "learned": before.learned | {each.key: each.digest for each in new},
        "others": before.others | {each.document.key for each in (*borrowed, *open_texts)},
        "open_texts": before.open_texts | {text_id(each.document.text) for each in open_texts},
        "lenders": texts.lenders,
        "is_taught": bool(texts.having(Origin.BY_SOURCES)),
        "until": max((each.annotated_at for each in texts.annotated), default=0),
    }
    read = [*map(TrainingText, (*new, *replayed)), *borrowed, *open_texts]
    return Plan(reason, start, read, len(new), before.model_copy(update=changes))


def _words(documents: Iterable[TrainingDocument]) -> int:
    return sum(each.words for each in documents)
