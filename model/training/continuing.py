"""Continuing a model on documents that may lack some of its labels, without the documents that it was trained on."""

from collections.abc import Sequence
from dataclasses import replace

from ..progress import Progress, silent
from ..runtime.tagger import Tagger
from ..text import Document
from . import Trained, WarmStart, train
from .self_training import apart


def absent_labels(documents: Sequence[Document], tagger: Tagger) -> frozenset[str]:
    """The model's labels that are on no span of the documents."""
    return frozenset(tagger.labels) - {span.label for document in documents for span in document.spans}


def train_further(
    tagger: Tagger,
    documents: Sequence[Document],
    *,
    dev: Sequence[Document] = (),
    seed: int = 0,
    device: str | None = None,
    progress: Progress = silent,
) -> Trained:
    """Train a copy of the model, by a warm start.

    It would unlearn the absent labels, so its own spans of those are added to the documents (pseudo-rehearsal).
    """
    documents, guessed = apart(documents, dev)
    absent = absent_labels(documents, tagger)
    guessed = [replace(document, unknown=document.unknown | absent) for document in guessed]
    if absent and any(document.spans for document in documents):
        found = tagger.predict((document.text for document in documents), progress=progress)
        documents = [
            replace(document, spans=(*document.spans, *(span for span in spans if span.label in absent)))
            for document, spans in zip(documents, found, strict=True)
        ]
    if parts := [part for part in (tagger.describer, tagger.chooser) if part]:
        known = {kind for part in parts for kind in part.classes.kinds}  # it is not taught that they have gone
        unasked = known - {each.kind for document in documents for each in document.details}
        documents = [replace(document, unasked=document.unasked | unasked) for document in documents]
    unscored = absent & absent_labels(dev, tagger)  # or the weights that had forgotten most would score best
    dev = [replace(document, unknown=document.unknown | unscored) for document in dev]
    start, cache = WarmStart(tagger, len(documents)), tagger.cache
    return train(
        documents,
        tagger.preset,
        start=start,
        self_labelled=guessed,
        dev=dev,
        seed=seed,
        device=device,
        cache=cache,
        progress=progress,
    )
