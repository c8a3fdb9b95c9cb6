"""Scoring a version, both as a model alone and as it is served: with the memory, the other sources and thresholds."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

from ..progress import Progress, silent
from ..runtime.cells import SpanProbabilities
from ..suggest.recommender import Recommender
from ..text import Document, Evaluation, Span, evaluate


class Output(NamedTuple):
    """The spans for each of some texts."""

    model: list[list[Span]]  # at its preset's threshold
    served: list[list[Span]]

    @classmethod
    def of(cls, recommender: Recommender, texts: Sequence[str], progress: Progress = silent) -> Self:
        """From one pass of the network."""
        if recommender.model is None:
            return cls([[] for _ in texts], recommender.suggest(texts, progress=progress))
        return cls.decoded(recommender, recommender.model.tagger.read(texts, progress), progress)

    @classmethod
    def decoded(cls, recommender: Recommender, read: Iterable[SpanProbabilities], progress: Progress = silent) -> Self:
        model = recommender.model
        assert model
        rows = [(each.text, model.decode(each), model.tagger.spans(each)) for each in read]
        served = recommender.suggest([text for text, _, _ in rows], [found for _, found, _ in rows], progress)
        return cls([spans for _, _, spans in rows], served)


class Scores(NamedTuple):
    model: Evaluation
    served: Evaluation

    @classmethod
    def of(cls, documents: Sequence[Document], output: Output) -> Self:
        tasks = [getattr(document, "task", index) for index, document in enumerate(documents)]
        return cls(*(evaluate(documents, spans, tasks) for spans in output))

    def as_dict(self) -> dict[str, Any]:
        return self.model.as_dict("labels") | {"served": self.served.as_dict()}
