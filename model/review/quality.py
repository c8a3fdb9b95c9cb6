"""How good the suggestions for the open tasks are, told from the annotated texts and their out-of-fold readings."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any, NamedTuple

from .. import constants
from ..progress import Progress, silent
from ..scoring.calibration import Calibration
from ..scoring.features import MODEL
from ..suggest.candidates import Modelled
from ..suggest.recommender import Recommender, Suggested
from ..text import Document, evaluate, tokenize, with_interval
from ..text.odds import chance, log_odds
from .annotations import Reading

Measured = dict[str, Any]
"""The figures of the folds' models on the annotated texts, with all that `quality` needs to correct them."""


THRESHOLDS = 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9


class Shift(NamedTuple):
    """The logarithms of how many times more wrong spans, and missed ones, the open texts have for each right one."""

    wrong: float = 0
    missed: float = 0


def replay(
    recommender: Recommender, readings: Iterable[tuple[str, Reading]], progress: Progress = silent
) -> list[Suggested]:
    """What would be suggested for each text by the model that read it, with a memory that has never met it."""
    found = []
    for text, reading in readings:
        progress("comparing", 0, 1)
        scale = Calibration.expected(reading.tokens)
        lowest = max(scale.lowest, constants.LOWEST_RIVAL)  # below that, a reading has only the annotators' spans
        modelled = Modelled([span for span in reading.spans if span.score >= lowest], scale, MODEL)
        found.append(replace(recommender, memory=recommender.memory.without(text)).from_model(text, modelled))
    return found


def shift_between(annotated: Sequence[Suggested], open_: Sequence[Suggested]) -> Shift:
    """By the scores alone, which are chances. Ranking picks the hardest tasks, so it leaves easier ones open."""

    def expected(texts: Sequence[Suggested]) -> Shift:
        right = wrong = missed = 1.0
        for each in texts:
            shown = {span: span.score for span in each.shown.spans}
            right, wrong = right + sum(shown.values()), wrong + len(shown) - sum(shown.values())
            missed += sum(span.score for span, _ in each.candidates if span not in shown)
        return Shift(math.log(wrong / right), math.log(missed / right))

    pairs = zip(expected(annotated), expected(open_), strict=True)
    return Shift(*(round(theirs - ours, 4) for ours, theirs in pairs))


def measure(
    documents: Sequence[Document], tasks: Sequence[Any], readings: Sequence[Reading], suggested: Sequence[Suggested]
) -> Measured | None:
    """None if the documents have too few spans to tell."""
    found = evaluate(documents, [each.shown.spans for each in suggested], tasks)
    if found.overall.gold < constants.SPANS_TO_REVIEW:
        return None
    labels = {label: with_interval(found.by_task["labels", label].values()) for label in found.labels}
    return with_interval(found.by_task["overall", ""].values()) | {
        "labels": labels,
        "texts": len(documents),
        "tokens_of_a_text": fmean(len(tokenize(each.text)) for each in documents),
        "tokens_of_a_fold": fmean(each.tokens for each in readings),
    }


def by_threshold(recommender: Recommender, documents: Sequence[Document], suggested: Sequence[Suggested]) -> list[Any]:
    """For each of the `THRESHOLDS`: how many spans the documents have, how many would be shown, how many are right."""
    rows = []
    for threshold in THRESHOLDS:
        trial = replace(recommender, decoder=replace(recommender.decoder, threshold=threshold))
        score = evaluate(documents, [trial.chosen(each.shown.text, each.candidates) for each in suggested]).overall
        rows.append(
            {"threshold": threshold, "gold": score.gold, "predicted": score.predicted, "correct": score.correct}
        )
    return rows


def quality(measured: Measured, shift: Shift, texts_learned: int | None) -> dict[str, Any]:
    """Of a model that has learned so many texts, or else as many as a fold's, on the open tasks.

    Both corrections multiply the odds of an error. Each also widens the intervals, as neither is exact.
    """
    fold = measured["tokens_of_a_fold"]
    sizes = fold if texts_learned is None else texts_learned * measured["tokens_of_a_text"], fold
    served, of_a_fold = (max(size, 1) ** -constants.CURVE_POWER for size in sizes)
    growth = constants.CURVE_HEIGHT * (served - of_a_fold)
    doubt = math.hypot(constants.TRAINING_LUCK, *(constants.CORRECTION_DOUBT * at for at in (growth, fmean(shift))))

    def shares(counts: Mapping[str, Any]) -> dict[str, float]:
        wrong = (counts["predicted"] - (right := counts["correct"])) * math.exp(growth + shift.wrong)
        missed = (counts["gold"] - right) * math.exp(growth + shift.missed)
        errors = {"precision": wrong, "recall": missed, "f1": (wrong + missed) / 2}
        return {name: round(float(right and right / (right + each)), 4) for name, each in errors.items()}

    def corrected(figures: Mapping[str, Any]) -> dict[str, Any]:
        f1, (low, high) = shares(figures)["f1"], figures["f1_interval"]
        if 0 < f1 < 1:
            below, above = (math.hypot(log_odds(end) - log_odds(figures["f1"]), 1.96 * doubt) for end in (low, high))
            low, high = chance(log_odds(f1) - below), chance(log_odds(f1) + above)
        return shares(figures) | {"f1_interval": [round(low, 4), round(high, 4)], "spans": figures["gold"]}

    labels = {label: corrected(figures) for label, figures in measured["labels"].items()}
    others = [{"threshold": at["threshold"]} | shares(at) for at in measured.get("thresholds", ()) if at["predicted"]]
    return corrected(measured) | {"labels": labels, "thresholds": others, "texts": measured["texts"]}
