"""Whether a candidate may replace the current version."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from ..text.scores import Score, evaluate
from ..text.spans import Document, Span
from ..text.tokens import trimmed_spans

SPANS_TO_JUDGE = 50
_SPANS_TO_JUDGE_A_LABEL = 20
_RESAMPLES = 1000
_STRETCH_CHARACTERS = 250
# The share of resamples in which the candidate must be worse. Labels get many tries, so each needs more.
_SURE_OVERALL, _SURE_OF_A_LABEL = 0.95, 0.99


class Verdict(NamedTuple):
    decision: Literal["promoted", "unjudged", "rejected"]
    reason: str


def judge(
    held_out: Sequence[Document], current: Sequence[Sequence[Span]], candidate: Sequence[Sequence[Span]]
) -> Verdict:
    """Compare two models' spans by a paired bootstrap over stretches of text, as a few long documents are no sample."""
    spans = sum(len(trimmed_spans(document)) for document in held_out)
    if spans < SPANS_TO_JUDGE:
        return Verdict("unjudged", f"only {spans} held-out spans, and judging takes {SPANS_TO_JUDGE}")
    stretches = [each for row in zip(held_out, current, candidate, strict=True) for each in _stretches(*row)]
    scores = [[evaluate([gold], [found[model]]) for gold, found in stretches] for model in (0, 1)]
    draws = np.random.default_rng(0).multinomial(len(stretches), [1 / len(stretches)] * len(stretches), _RESAMPLES)
    summaries = []
    for label in (None, *sorted({span.label for document in held_out for span in document.spans})):
        old, new = ([each.labels.get(label, Score()) if label else each.overall for each in model] for model in scores)
        before, after = sum(old, Score()), sum(new, Score())
        summaries.append(f"F1 {after.f1:.3f} against {before.f1:.3f} on {before.gold} held-out spans")
        worse = (_resampled_f1(new, draws) < _resampled_f1(old, draws)).mean()
        if before.gold >= _SPANS_TO_JUDGE_A_LABEL and worse >= (_SURE_OF_A_LABEL if label else _SURE_OVERALL):
            return Verdict("rejected", f"clearly worse{f' on {label}' if label else ''}: {summaries[-1]}")
    return Verdict("promoted", f"not clearly worse: {summaries[0]}")


def _stretches(document: Document, *models: Sequence[Span]) -> Iterator[tuple[Document, list[list[Span]]]]:
    """The gold spans and each model's, by the stretch in which they start."""
    groups: dict[int, list[list[Span]]] = defaultdict(lambda: [[] for _ in range(1 + len(models))])
    for index, spans in enumerate((trimmed_spans(document), *models)):
        for span in spans:
            groups[span.start // _STRETCH_CHARACTERS][index].append(span)
    for gold, *found in groups.values():
        yield replace(document, spans=tuple(gold)), found


def _resampled_f1(scores: list[Score], draws: np.ndarray) -> np.ndarray:
    correct, total = (draws @ np.array([(score.correct, score.gold + score.predicted) for score in scores])).T
    return 2 * correct / np.maximum(total, 1)
