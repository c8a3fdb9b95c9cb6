"""Putting the scores of all networks on one scale, by a line through their log-odds (Platt scaling)."""

import math
from typing import Self

from pydantic import BaseModel, Field

from .. import constants
from ..text.odds import chance, log_odds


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

    @property
    def lowest(self) -> float:
        """The network's own score from which it proposes a span."""
        least, most = constants.LOWEST_SCORES
        return min(max(self.score(constants.LOWEST_CHANCE), least), most)

    def log_odds(self, score: float) -> float:
        """Of a network's own score, on the common scale."""
        return self.slope * log_odds(score) + self.offset

    def score(self, common: float) -> float:
        """The network's own score for a chance on the common scale."""
        return chance((log_odds(common) - self.offset) / self.slope)
