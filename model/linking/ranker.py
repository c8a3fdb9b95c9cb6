"""The chance of each candidate, and of none: a softmax over weighted features (McFadden's conditional logit)."""

import json
import math
from collections.abc import Mapping, Set
from functools import cache
from pathlib import Path

from .candidates import Features

LATEST_SHARE = 0.6  # of the chance goes to the concept that a phrase was last given: over half, so a correction shows

WEIGHTS_FILE = Path(__file__).with_name("weights.json")  # which benchmarks/linking.py fits
LISTED, TYPED = "with a vocabulary", "without"  # its two sets of weights


@cache
def shipped(kind: str) -> Features:
    return json.loads(WEIGHTS_FILE.read_bytes())[kind]


def chances(candidates: Mapping[str, Features], latest: Set[str], weights: Features) -> dict[str, float]:
    """Of several `latest` concepts, the least expected is taken for the correction."""
    scores = {id: sum(weights.get(name, 0) * value for name, value in each.items()) for id, each in candidates.items()}
    total = 1 + sum(map(math.exp, scores.values()))
    found = {id: math.exp(score) / total for id, score in scores.items()}
    if latest:
        correction = min(sorted(latest), key=lambda id: found.get(id, 0))
        found = {id: chance * (1 - LATEST_SHARE) for id, chance in found.items()}
        found[correction] = found.get(correction, 0) + LATEST_SHARE
    return found
