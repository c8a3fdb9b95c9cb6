"""Exact-match scores: a span is right only if its offsets and its label are."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .spans import Document, Span, nested
from .tokens import trimmed_spans


@dataclass(frozen=True)
class Score:
    gold: int = 0
    predicted: int = 0
    correct: int = 0

    @property
    def precision(self) -> float:
        return self.correct / self.predicted if self.predicted else 0.0

    @property
    def recall(self) -> float:
        return self.correct / self.gold if self.gold else 0.0

    @property
    def f1(self) -> float:
        return 2 * self.correct / (self.gold + self.predicted) if self.correct else 0.0

    def as_dict(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in ("precision", "recall", "f1", "gold", "predicted", "correct")}


@dataclass(frozen=True)
class Evaluation:
    overall: Score  # micro-averaged
    labels: dict[str, Score]
    nested_recall: float | None  # of the gold spans that contain another or lie inside one; None if there are none


def evaluate(documents: Sequence[Document], predictions: Sequence[Sequence[Span]]) -> Evaluation:
    """Compare with the gold spans, trimmed of white space. Those that the model cannot represent count as missed."""
    pairs = [(trimmed_spans(document), set(spans)) for document, spans in zip(documents, predictions, strict=True)]

    def score(counts: Callable[[Span], bool]) -> Score:
        return Score(
            gold=sum(counts(span) for gold, _ in pairs for span in gold),
            predicted=sum(counts(span) for _, found in pairs for span in found),
            correct=sum(counts(span) for gold, found in pairs for span in gold & found),
        )

    def score_label(label: str) -> Score:
        return score(lambda span: span.label == label)

    labels = sorted({span.label for gold, found in pairs for span in gold | found})
    nested_hits = [span in found for gold, found in pairs for span in nested(gold)]
    return Evaluation(
        overall=score(lambda _: True),
        labels={label: score_label(label) for label in labels},
        nested_recall=sum(nested_hits) / len(nested_hits) if nested_hits else None,
    )
