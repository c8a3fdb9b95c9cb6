"""Continuing a model on documents that may lack some of its labels, without the documents that it was trained on."""

from collections.abc import Sequence
from dataclasses import replace

from ..progress import Progress, silent
from ..runtime.tagger import Tagger
from ..text import Document


def absent_labels(documents: Sequence[Document], tagger: Tagger) -> list[str]:
    """The model's labels that are on no span of the documents."""
    return sorted(set(tagger.labels) - {span.label for document in documents for span in document.spans})


def with_absent_labels(documents: Sequence[Document], tagger: Tagger, progress: Progress = silent) -> list[Document]:
    """The documents, with the model's own spans of its absent labels added, so that it does not unlearn those.

    This is pseudo-rehearsal. Documents without any span stay so, and training refuses them.
    """
    absent = set(absent_labels(documents, tagger))
    if not (absent and any(document.spans for document in documents)):
        return list(documents)
    found = tagger.predict((document.text for document in documents), progress=progress)
    return [
        replace(document, spans=(*document.spans, *(span for span in spans if span.label in absent)))
        for document, spans in zip(documents, found, strict=True)
    ]
