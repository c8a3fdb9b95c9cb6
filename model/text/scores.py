"""Exact-match scores: a span is right only if its offsets and its label are, and a detail only if its spans are."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from .intervals import share_interval
from .spans import SORTS, Document, Span, nested, sort_of
from .tokens import trimmed_details, trimmed_spans

DETAILS = tuple(f"{sort}s" for sort in SORTS)  # the parts of an `Evaluation` that are not about spans

_LENGTHS = {"9+": 9, "5-8": 5, "4": 4, "3": 3, "2": 2, "1": 0}  # the fewest words in each bucket


@dataclass(frozen=True)
class Score:
    gold: int = 0
    predicted: int = 0
    correct: int = 0

    def __add__(self, other: "Score") -> "Score":
        return Score(self.gold + other.gold, self.predicted + other.predicted, self.correct + other.correct)

    @property
    def precision(self) -> float:
        return self.correct / self.predicted if self.predicted else 0.0

    @property
    def recall(self) -> float:
        return self.correct / self.gold if self.gold else 0.0

    @property
    def f1(self) -> float:
        return 2 * self.correct / (self.gold + self.predicted) if self.correct else 0.0

    @property
    def saved(self) -> float:
        """The share of edits that the predictions save: each right one saves an addition, each wrong one is deleted."""
        return (2 * self.correct - self.predicted) / self.gold if self.gold else 0.0

    def as_dict(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in ("precision", "recall", "f1", "gold", "predicted", "correct")}


def with_interval(tasks: Collection[Score]) -> dict[str, Any]:
    """The figures of the tasks' scores together, and the F1's 95% interval."""
    interval = share_interval((2 * each.correct, each.gold + each.predicted) for each in tasks)
    return sum(tasks, Score()).as_dict() | {"f1_interval": list(interval)}


@dataclass(frozen=True)
class Evaluation:
    """Each of the three breakdowns adds up to `overall`."""

    overall: Score  # micro-averaged
    labels: dict[str, Score]
    lengths: dict[str, Score]  # by white-space-separated words: "1" to "4", "5-8" and "9+", empty ones too
    nesting: dict[str, Score]  # "nested", for a span that contains another or lies inside one, and "flat"
    by_task: dict[tuple[str, str], dict[Hashable, Score]] = field(compare=False, repr=False)  # by breakdown and name
    relations: Score = Score()
    attributes: Score = Score()
    concepts: Score = Score()
    choices: Score = Score()

    def as_dict(self, *breakdowns: str) -> dict[str, Any]:
        """The overall figures and those of the breakdowns named, each F1 with its interval.

        Each sort of detail that there is has its own, overall and under "labels" for each kind.
        """

        def figures(breakdown: str, name: str) -> dict[str, Any]:
            return with_interval(self.by_task[breakdown, name].values())

        parts = {key: {name: figures(key, name) for name in getattr(self, key)} for key in breakdowns}
        for key in DETAILS:
            if kinds := sorted(name for breakdown, name in self.by_task if breakdown == key and name):
                parts[key] = figures(key, "") | {"labels": {name: figures(key, name) for name in kinds}}
        return figures("overall", "") | parts

    @property
    def precision(self) -> float:
        return self.overall.precision

    @property
    def recall(self) -> float:
        return self.overall.recall

    @property
    def f1(self) -> float:
        return self.overall.f1

    @property
    def nested_recall(self) -> float | None:
        """None if no gold span is nested."""
        return self.nesting["nested"].recall if self.nesting["nested"].gold else None


def headed(figures: dict[str, Any]) -> dict[str, Any]:
    """An evaluation's `as_dict`, in which the overall figures are those of the choices if there are no spans."""
    of_choices = {} if figures["gold"] else figures.get("choices", {})
    return figures | {key: value for key, value in of_choices.items() if key != "labels"}


def evaluate(
    documents: Sequence[Document], predictions: Sequence[Sequence[Span]], tasks: Sequence[Hashable] = ()
) -> Evaluation:
    """Compare with the gold spans, trimmed of white space. Those that the model cannot represent count as missed.

    `tasks` names each document's task, where one may have several.
    """
    by_task: dict[tuple[str, str], dict[Hashable, Score]] = defaultdict(lambda: defaultdict(Score))
    for task, document, spans in zip(tasks or range(len(documents)), documents, predictions, strict=True):
        gold, found = trimmed_spans(document), {span for span in spans if span.label not in document.unknown}
        # A gold span is judged among the gold spans, found or not; a wrong one among the predictions.
        nested_spans = nested(gold) | (nested(found) - gold)
        for span in gold | found:
            score = Score(int(span in gold), int(span in found), int(span in gold and span in found))
            words = len(document.text[span.start : span.end].split())
            length = next(name for name, fewest in _LENGTHS.items() if words >= fewest)
            nesting = "nested" if span in nested_spans else "flat"
            for key in (("overall", ""), ("labels", span.label), ("lengths", length), ("nesting", nesting)):
                by_task[key][task] += score

    def total(breakdown: str, name: str) -> Score:
        return sum(by_task[breakdown, name].values(), Score())

    labels = sorted(name for breakdown, name in by_task if breakdown == "labels")
    breakdowns = {"labels": labels, "lengths": [*reversed(_LENGTHS)], "nesting": ["nested", "flat"]}
    parts = {key: {name: total(key, name) for name in names} for key, names in breakdowns.items()}
    return Evaluation(total("overall", ""), parts["labels"], parts["lengths"], parts["nesting"], dict(by_task))


def evaluate_documents(
    documents: Sequence[Document], predictions: Sequence[Document], tasks: Sequence[Hashable] = ()
) -> Evaluation:
    """Spans and details. Details are scored only if the gold documents have some of their sort."""
    of_spans = evaluate(documents, [each.spans for each in predictions], tasks)
    golds = [*map(trimmed_details, documents)]
    sorts = {type(detail) for gold in golds for detail in gold}
    by_task: dict[tuple[str, str], dict[Hashable, Score]] = defaultdict(lambda: defaultdict(Score))
    for task, document, gold, found in zip(tasks or range(len(golds)), documents, golds, predictions, strict=True):
        asked = {each for each in found.details if type(each) in sorts and each.kind not in document.unasked}
        for detail in gold | asked:
            score = Score(int(detail in gold), int(detail in asked), int(detail in gold and detail in asked))
            for name in ("", detail.kind):
                by_task[f"{sort_of(detail.kind)}s", name][task] += score
    totals: dict[str, Any] = {key: sum(by_task[key, ""].values(), Score()) for key in DETAILS}
    return replace(of_spans, by_task=of_spans.by_task | by_task, **totals)
