"""Scoring a version, both as a model alone and as it is served: with the memory, the other sources and thresholds."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

from ..progress import Progress, silent
from ..runtime.cells import SpanProbabilities
from ..runtime.describer import as_found
from ..suggest.combine import DecisionRule
from ..suggest.recommender import Recommender
from ..text import Document, Evaluation, evaluate_documents


class Output(NamedTuple):
    """Some texts, each with what was found in it."""

    model: list[Document]  # at its preset's threshold
    served: list[Document]

    @classmethod
    def of(cls, recommender: Recommender, texts: Sequence[str], progress: Progress = silent) -> Self:
        """From one pass of the pyramid."""
        if recommender.model is None:
            return cls([*map(Document, texts)], recommender.annotate(texts, progress=progress))
        return cls.decoded(recommender, recommender.model.tagger.read(texts, progress), progress)

    @classmethod
    def decoded(cls, recommender: Recommender, read: Iterable[SpanProbabilities], progress: Progress = silent) -> Self:
        model = recommender.model
        assert model
        rows = [(each.text, model.decode(each), model.tagger.spans(each)) for each in read]
        texts, alone = [text for text, _, _ in rows], [spans for _, _, spans in rows]
        served = recommender.annotate(texts, [found for _, found, _ in rows], progress)
        return cls([*map(as_found, texts, alone, model.tagger.details(texts, alone, progress))], served)

    def under(self, rule: DecisionRule) -> Self:
        """With only those served details that a stricter rule shows."""
        return self._replace(served=[each.with_details(filter(rule.shows, each.details)) for each in self.served])


class Scores(NamedTuple):
    model: Evaluation
    served: Evaluation

    @classmethod
    def of(cls, documents: Sequence[Document], output: Output) -> Self:
        tasks = [getattr(document, "task", index) for index, document in enumerate(documents)]
        return cls(*(evaluate_documents(documents, found, tasks) for found in output))

    def as_dict(self) -> dict[str, Any]:
        return self.model.as_dict("labels") | {"served": self.served.as_dict()}
