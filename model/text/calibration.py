"""Turning a network's scores into the chance that a span is right, by Platt scaling: a line through the log-odds."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Self

import numpy as np
from pydantic import BaseModel, Field

from .. import constants
from .spans import Document, Span
from .tokens import trimmed_spans

_SUREST = 0.999  # on dev files, a higher score is right no more often
_ITERATIONS = 200


class Calibration(BaseModel, frozen=True, allow_inf_nan=False):
    tokens: int = Field(ge=1)  # of labelled text that the network has learned from
    slope: float = Field(gt=0)
    offset: float

    @classmethod
    def expected(cls, tokens: int) -> Self:
        """What holds for most corpora: the less text a network has learned by heart, the more it is too sure."""
        tokens = max(tokens, 1)
        slope = constants.SLOPE + constants.SLOPE_GROWTH * math.log(tokens / constants.SLOPE_TOKENS)
        slope = min(max(slope, constants.LEAST_SLOPE), 1)
        return cls(tokens=tokens, slope=slope, offset=(1 - slope) * constants.UNINFORMED_LOG_ODDS)

    def fitted(self, documents: Sequence[Document], found: Sequence[Sequence[Span]]) -> Self:
        """The likeliest line, given the network's spans in texts that it has not learned, and `expected` as a prior."""
        rows = [
            (_log_odds(span.score), 1, span in gold)
            for document, gold, spans in zip(documents, map(trimmed_spans, documents), found, strict=True)
            for span in spans
            if span.label not in document.unknown
        ]
        table, prior = np.array(rows, float).reshape(-1, 3), self.expected(self.tokens)
        inputs, right, start = table[:, :2], table[:, 2], np.array([prior.slope, prior.offset])
        precision, line = np.diag(np.array(constants.CALIBRATION_DEVIATIONS) ** -2), start
        step = np.linalg.inv(inputs.T @ inputs / 4 + precision)  # Böhning's bound on the curvature: it cannot overshoot
        for _ in range(_ITERATIONS):
            line = line + step @ (inputs.T @ (right - 1 / (1 + np.exp(-inputs @ line))) - precision @ (line - start))
        return self.model_copy(update={"slope": max(float(line[0]), 0.01), "offset": float(line[1])})

    def chance(self, score: float) -> float:
        return _chance(self.slope * _log_odds(score) + self.offset)

    def score(self, chance: float) -> float:
        """The reverse of `chance`."""
        return _chance((_log_odds(chance) - self.offset) / self.slope)

    def applied(self, spans: Iterable[Span]) -> list[Span]:
        return [replace(span, score=self.chance(span.score)) for span in spans]


def _log_odds(score: float) -> float:
    score = min(max(score, 1 - _SUREST), _SUREST)
    return math.log(score / (1 - score))


def _chance(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2
