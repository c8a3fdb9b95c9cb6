"""Whether a candidate may replace the current version."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from ..scores import Score, evaluate
from ..spans import Document, Span

SPANS_TO_JUDGE = 50
_SPANS_TO_JUDGE_A_LABEL = 20
_RESAMPLES = 1000
# The share of resamples in which the candidate must be worse. Labels get many tries, so each needs more.
_SURE_OVERALL, _SURE_OF_A_LABEL = 0.95, 0.99


class Verdict(NamedTuple):
    decision: Literal["promoted", "unjudged", "rejected"]
    reason: str


def judge(
    held_out: Sequence[Document], current: Sequence[Sequence[Span]], candidate: Sequence[Sequence[Span]]
) -> Verdict:
    """Compare two models' spans by a paired bootstrap over the documents."""
    spans = sum(len(document.spans) for document in held_out)
    if spans < SPANS_TO_JUDGE:
        return Verdict("unjudged", f"only {spans} held-out spans, and judging takes {SPANS_TO_JUDGE}")
    scores = [
        [evaluate([document], [found]) for document, found in zip(held_out, model, strict=True)]
        for model in (current, candidate)
    ]
    draws = np.random.default_rng(0).multinomial(len(held_out), [1 / len(held_out)] * len(held_out), _RESAMPLES)
    summaries = []
    for label in (None, *sorted({span.label for document in held_out for span in document.spans})):
        old, new = ([each.labels.get(label, Score()) if label else each.overall for each in model] for model in scores)
        before, after = sum(old, Score()), sum(new, Score())
        summaries.append(f"F1 {after.f1:.3f} against {before.f1:.3f} on {before.gold} held-out spans")
        worse = (_resampled_f1(new, draws) < _resampled_f1(old, draws)).mean()
        if before.gold >= _SPANS_TO_JUDGE_A_LABEL and worse >= (_SURE_OF_A_LABEL if label else _SURE_OVERALL):
            return Verdict("rejected", f"clearly worse{f' on {label}' if label else ''}: {summaries[-1]}")
    return Verdict("promoted", f"not clearly worse: {summaries[0]}")


def _resampled_f1(scores: list[Score], draws: np.ndarray) -> np.ndarray:
    correct, total = (draws @ np.array([(score.correct, score.gold + score.predicted) for score in scores])).T
    return 2 * correct / np.maximum(total, 1)
