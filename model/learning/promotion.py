"""Whether a candidate may replace the current version."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from .. import constants
from ..text import Document, Score, Span, evaluate, trimmed_spans


class Verdict(NamedTuple):
    decision: Literal["promoted", "unjudged", "rejected"]
    reason: str


def judge(
    held_out: Sequence[Document], current: Sequence[Sequence[Span]], candidate: Sequence[Sequence[Span]]
) -> Verdict:
    """Compare the F1 of two models' spans, overall and for each label, by a paired bootstrap over stretches of text."""
    spans = sum(len(trimmed_spans(document)) for document in held_out)
    if spans < constants.SPANS_TO_JUDGE:
        return Verdict("unjudged", f"only {spans} held-out spans, and judging takes {constants.SPANS_TO_JUDGE}")
    stretches = [each for row in zip(held_out, current, candidate, strict=True) for each in _stretches(*row)]
    scores = [[evaluate([gold], [found[model]]) for gold, found in stretches] for model in (0, 1)]
    chances = [1 / len(stretches)] * len(stretches)
    draws = np.random.default_rng(0).multinomial(len(stretches), chances, constants.RESAMPLES)
    summaries = []
    for label in (None, *sorted({span.label for document in held_out for span in document.spans})):
        old, new = ([each.labels.get(label, Score()) if label else each.overall for each in model] for model in scores)
        before, after = sum(old, Score()), sum(new, Score())
        summaries.append(f"F1 {after.f1:.3f} against {before.f1:.3f} on {before.gold} held-out spans")
        worse = (_resampled_f1(new, draws) < _resampled_f1(old, draws)).mean()
        sure = constants.SURE_OF_A_LABEL if label else constants.SURE_OVERALL
        if before.gold >= constants.SPANS_TO_JUDGE_A_LABEL and worse >= sure:
            return Verdict("rejected", f"clearly worse{f' on {label}' if label else ''}: {summaries[-1]}")
    return Verdict("promoted", f"not clearly worse: {summaries[0]}")


def _stretches(document: Document, *models: Sequence[Span]) -> Iterator[tuple[Document, list[list[Span]]]]:
    """The gold spans and each model's, by the stretch in which they start."""
    groups: dict[int, list[list[Span]]] = defaultdict(lambda: [[] for _ in range(1 + len(models))])
    for index, spans in enumerate((trimmed_spans(document), *models)):
        for span in spans:
            groups[span.start // constants.STRETCH_CHARACTERS][index].append(span)
    for gold, *found in groups.values():
        yield replace(document, spans=tuple(gold)), found


def _resampled_f1(scores: list[Score], draws: np.ndarray) -> np.ndarray:
    correct, total = (draws @ np.array([(score.correct, score.gold + score.predicted) for score in scores])).T
    return 2 * correct / np.maximum(total, 1)
