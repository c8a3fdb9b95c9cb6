"""Whether to go on annotating: the F1 that twice as many texts would add, if they are alike and in random order."""

import math
from collections.abc import Sequence
from typing import Any

from .. import constants
from ..text import Score, evaluate
from ..text.intervals import resampled_sums
from .annotations import AnnotatedText
from .cross_validation import Turn


def forecast(texts: Sequence[AnnotatedText], turn: Turn, project: Sequence[AnnotatedText]) -> dict[str, Any] | None:
    """The F1 that doubling the project would gain, with a 95% range. `texts` are those whose labels can be trusted.

    The turn's two sizes of model give the slope of the learning curve. Each later doubling gains less by `FADING`.
    """
    texts = [each for each in texts if each.key in turn.by_smaller_models]
    if len(texts) < constants.TEXTS_TO_FORECAST or not 0 < turn.words[0] < turn.words[1]:
        return None
    documents, tasks = [each.merged for each in texts], [each.task for each in texts]
    small, large = (
        evaluate(documents, [readings[each.key].predicted for each in texts], tasks).by_task["overall", ""]
        for readings in (turn.by_smaller_models, turn.readings)
    )
    rows = [
        (*_f1_parts(small.get(task, Score())), *_f1_parts(large.get(task, Score()))) for task in dict.fromkeys(tasks)
    ]
    sums = resampled_sums(rows).T
    rises = sums[2] / sums[3].clip(1) - sums[0] / sums[1].clip(1)
    words = sum(each.merged.words for each in project)
    few, many, now = (constants.FADING ** math.log2(size) for size in (*turn.words, max(words, turn.words[1])))
    scale = now * (1 - constants.FADING) / (few - many)
    gain = max(0.0, scale * (sum(large.values(), Score()).f1 - sum(small.values(), Score()).f1))
    margin = 1.96 * math.hypot(scale * float(rises.std()), constants.FORECAST_ERROR)
    return {"gain": round(gain, 4), "interval": [round(max(0.0, gain - margin), 4), round(gain + margin, 4)]}


def _f1_parts(score: Score) -> tuple[int, int]:
    return 2 * score.correct, score.gold + score.predicted
