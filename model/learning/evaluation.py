"""Scoring a version, both as a model alone and as it is served: with the memory and the other sources."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from ..progress import Progress, silent
from ..runtime.describer import as_found
from ..suggest.recommender import Recommender
from ..text import Document, Evaluation, evaluate_documents
from ..text.scores import headed


class Output(NamedTuple):
    """Some texts, each with what was found in it."""

    model: list[Document]  # as its folder would find them
    served: list[Document]

    @classmethod
    def of(cls, recommender: Recommender, texts: Sequence[str], progress: Progress = silent) -> Self:
        """From one pass of the pyramid."""
        if recommender.model is None:
            return cls([*map(Document, texts)], [each.shown for each in recommender.annotate(texts, progress=progress)])
        tagger = recommender.model.tagger
        proposed = [*map(tagger.propose, tagger.read(texts, progress))]
        alone = [*map(tagger.choose, texts, proposed)]
        served = [each.shown for each in recommender.annotate(texts, proposed, progress)]
        details = tagger.details(texts, alone, progress)
        for text, spans, found in zip(texts, alone, details, strict=True):
            found += recommender.linking.links(text, spans) if recommender.linking else ()
        return cls([*map(as_found, texts, alone, details)], served)


class Scores(NamedTuple):
    model: Evaluation
    served: Evaluation

    @classmethod
    def of(cls, documents: Sequence[Document], output: Output) -> Self:
        tasks = [getattr(document, "task", index) for index, document in enumerate(documents)]
        return cls(*(evaluate_documents(documents, found, tasks) for found in output))

    def as_dict(self) -> dict[str, Any]:
        return headed(self.model.as_dict("labels")) | {"served": headed(self.served.as_dict())}
