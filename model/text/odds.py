"""Chances and their log-odds."""

import math

_TINY = 1e-9  # less than any chance that float32 can tell from 0 or 1


def log_odds(chance: float) -> float:
    chance = min(max(chance, _TINY), 1 - _TINY)
    return math.log(chance / (1 - chance))


def chance(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2
