"""A slow training from scratch that also learns from the open tasks. The next round goes on from its result."""

from collections.abc import Iterable, Sequence

from .. import constants
from ..batches import take
from ..cache import Cache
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
    """None if the open texts are too few. No text that is held out or in the test set is learned from."""
    (fewest, most), teaching = constants.UNLABELLED_WORDS, teaching or Teaching()
    unheld = (text for text in open_texts if not is_held_out(text))
    texts = take(new_texts(unheld, (each.text for each in (*documents, *test_set))), count_words, most)
    if sum(map(count_words, texts)) < fewest:
        return None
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
        is_refined=True,
        refining_words=words,
    )
    return Version(tagger, untuned(tagger), lineage)
