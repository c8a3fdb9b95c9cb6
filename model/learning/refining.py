"""A slow training from scratch, which also learns from the open tasks. The next round goes on from its result."""

from collections.abc import Iterable, Sequence

from .. import constants
from ..batches import take
from ..cache import Cache, digest
from ..presets import Preset
from ..progress import Progress, silent
from ..suggest.tuning import untuned
from ..text import Document, Weight
from ..training.self_training import new_texts, self_train
from .documents import TrainingDocument, count_words, first_words, is_held_out, split_held_out, text_id
from .teaching import Teaching
from .version import Lineage, Version


def refine(
    documents: Sequence[TrainingDocument],
    open_texts: Iterable[str],
    preset: Preset,
    seed: int = 0,
    device: str | None = None,
    cache: Cache | None = None,
    progress: Progress = silent,
    test_set: Sequence[Document] = (),
    teaching: Teaching | None = None,
) -> Version | None:
    """None if the open texts are too few, unless the preset has its own lane. No held-out or test text is learned."""
    (fewest, most), teaching = constants.UNLABELLED_WORDS, teaching or Teaching()
    unheld = (text for text in open_texts if not is_held_out(text))
    texts = take(new_texts(unheld, (each.text for each in (*documents, *test_set))), count_words, most)
    if sum(map(count_words, texts)) < fewest:
        if not preset.own_lane:
            return None
        texts = []
    barred = {text_id(each.text) for each in test_set}
    _, trainable = split_held_out([each for each in documents if text_id(each.text) not in barred])
    chosen = first_words(trainable, constants.FROM_SCRATCH_WORDS)
    extras = teaching.extras(constants.BORROWED_WORDS, barred | {text_id(each.text) for each in documents}, seed)
    tagger = self_train(
        [*chosen, *(each.document for each in extras)],
        texts,
        preset,
        weights=[*[Weight()] * len(chosen), *(each.weight for each in extras)],
        seed=seed,
        device=device,
        cache=cache,
        progress=progress,
    ).tagger
    words = sum(each.words for each in chosen)
    lineage = Lineage(
        learned={each.key: each.digest for each in chosen},
        first_words=words,
        taught_by=teaching.basis,
        open_texts=[*map(text_id, texts)],
        refining=(digest(preset.model_dump_json()), words),
    )
    return Version(tagger, untuned(tagger), lineage)


def ask_for_refining(lineage: Lineage, preset: Preset, words: int) -> bool:
    """Whether one is due in a project of so many words. If so, the lineage notes that, so that it is asked for once.

    None is for an imported model, which a training from scratch would lose, or for one that sources still teach.
    """
    (asked_with, asked_at), name = lineage.refining, digest(preset.model_dump_json())
    fewest = max(
        constants.WORDS_TO_REFINE * (not preset.own_lane), constants.GROWTH_TO_REFINE * asked_at * (asked_with == name)
    )
    is_own = lineage.first_words is not None and not lineage.has_guesses
    if is_due := is_own and fewest <= words <= constants.FROM_SCRATCH_WORDS:
        lineage.refining = name, words
    return is_due
