"""Whether a candidate may replace the current version. All that is compared is what annotators would be shown."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from .. import constants
from ..text import Document, Score, Span, evaluate, evaluate_documents, trimmed_spans
from ..text.intervals import resampled_sums

Suggestions = Sequence[Sequence[Span]]


class Verdict(NamedTuple):
    decision: Literal["promoted", "unjudged", "rejected", "unfinished"]
    reason: str


class Comparison(NamedTuple):
    """An earlier version and the candidate, on the same spans."""

    before: Score
    after: Score
    worse: float  # the share of resamples in which the candidate has a lower F1 and saves no more edits

    def __str__(self) -> str:
        return f"F1 {self.after.f1:.3f} against {self.before.f1:.3f} on {self.before.gold} held-out spans"


def judge(held_out: Sequence[Document], current: Suggestions, candidate: Suggestions) -> Verdict:
    """Compare overall and for each label."""
    spans = sum(len(trimmed_spans(document)) for document in held_out)
    if spans < constants.SPANS_TO_JUDGE:
        return Verdict("unjudged", f"only {spans} held-out spans, and judging takes {constants.SPANS_TO_JUDGE}")
    comparisons = compare(held_out, current, candidate)
    for label, each in comparisons.items():
        sure = constants.SURE_OF_A_LABEL if label else constants.SURE_OVERALL
        if each.before.gold >= constants.SPANS_TO_JUDGE_A_LABEL and each.worse >= sure:
            return Verdict("rejected", f"clearly worse{f' on {label}' if label else ''}: {each}")
    return Verdict("promoted", f"not clearly worse: {comparisons[None]}")


def judge_details(
    held_out: Sequence[Document], current: Sequence[Document], candidate: Sequence[Document]
) -> Verdict | None:
    """A rejection if its relations, its attributes or its choices are clearly worse. Whole texts are resampled.

    Where there are only choices, they may also promote it.
    """
    if not any(each.details for each in current):
        return None
    by_task = [evaluate_documents(held_out, side).by_task for side in (current, candidate)]
    has_spans = any(each.spans for each in held_out)
    for sort in ("relations", "attributes", "choices"):
        old, new = ([each[sort, ""].get(text, Score()) for text in range(len(held_out))] for each in by_task)
        before, after = sum(old, Score()), sum(new, Score())
        if before.gold >= constants.SPANS_TO_JUDGE_A_LABEL:
            figures = f"F1 {after.f1:.3f} against {before.f1:.3f} on {before.gold} held-out {sort}"
            if _share_worse(old, new) >= constants.SURE_OF_A_LABEL:
                return Verdict("rejected", f"clearly worse on {sort}: {figures}")
            if not has_spans:
                return Verdict("promoted", f"not clearly worse: {figures}")
    return None


def against_best(
    held_out: Sequence[Document], later: Sequence[bool], best: Suggestions, candidate: Suggestions
) -> tuple[Verdict | None, bool]:
    """A rejection if small steps have added up to a clear decline; and whether the candidate is the best from now on.

    `later` tells which texts were annotated after the best version was made. A candidate that does better on those has
    followed a change of guidelines, although it does worse on the older ones.
    """
    overall = compare(held_out, best, candidate)[None]
    if overall.before.gold < constants.SPANS_TO_JUDGE or overall.after.f1 >= overall.before.f1:
        return None, True
    if overall.worse < constants.SURE_OF_A_DECLINE:
        return None, False
    texts = [index for index, is_later in enumerate(later) if is_later]
    old, new = (evaluate([held_out[i] for i in texts], [side[i] for i in texts]).overall for side in (best, candidate))
    if new.f1 > old.f1:
        return None, True
    return Verdict("rejected", f"clearly worse than the best earlier version: {overall}"), False


def compare(held_out: Sequence[Document], earlier: Suggestions, candidate: Suggestions) -> dict[str | None, Comparison]:
    """By a paired bootstrap over stretches of text: for all spans under None, and then for each label."""
    parts = [each for row in zip(held_out, earlier, candidate, strict=True) for each in stretches(*row)]
    scores = [[evaluate([gold], [found[model]]) for gold, found in parts] for model in (0, 1)]
    comparisons = {}
    for label in (None, *sorted({span.label for document in held_out for span in document.spans})):
        old, new = ([each.labels.get(label, Score()) if label else each.overall for each in model] for model in scores)
        comparisons[label] = Comparison(sum(old, Score()), sum(new, Score()), _share_worse(old, new))
    return comparisons


def stretches(document: Document, *models: Sequence[Span]) -> Iterator[tuple[Document, list[list[Span]]]]:
    """The gold spans and each model's, by the stretch in which they start."""
    groups: dict[int, list[list[Span]]] = defaultdict(lambda: [[] for _ in range(1 + len(models))])
    for index, spans in enumerate((trimmed_spans(document), *models)):
        for span in spans:
            groups[span.start // constants.STRETCH_CHARACTERS][index].append(span)
    for gold, *found in groups.values():
        yield replace(document, spans=tuple(gold)), found


def _share_worse(old: list[Score], new: list[Score]) -> float:
    """Suggestions are there to save edits, so a candidate that gives up some F1 to save more of them is not worse."""
    rows = [(a.gold, a.correct, a.predicted, b.correct, b.predicted) for a, b in zip(old, new, strict=True)]
    gold, was_right, was_shown, right, shown = resampled_sums(rows or [(0,) * 5]).T
    lower_f1 = right * (gold + was_shown) < was_right * (gold + shown)
    return float((lower_f1 & (2 * right - shown <= 2 * was_right - was_shown)).mean())
