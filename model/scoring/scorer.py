"""The scorer: one logistic regression, which gives a proposed span the chance that an annotator keeps it."""

import json
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from pydantic import BaseModel, Field

from .. import constants
from ..text import Span
from ..text.odds import chance
from ..text.spans import cross, neighbours
from .decoder import Overlaps
from .features import MEMORY, Candidate, Features, counted

PRIOR_FILE = Path(__file__).with_name("prior.json")


class Scorer(BaseModel, frozen=True, allow_inf_nan=False):
    weights: dict[str, float]  # by feature; one that is missing counts for nothing
    likely: float = constants.THRESHOLD  # the chance from which a span is a rival to those that overlap it
    ceiling: float = Field(default=1, gt=0, le=1)  # the highest chance that it gives

    def log_odds(self, features: Features) -> float:
        weights = self.weights
        return sum([weights[name] * value for name, value in counted(features).items() if name in weights])

    def chance(self, features: Features) -> float:
        return min(chance(self.log_odds(features)), self.ceiling)

    def score(self, candidates: Sequence[Candidate], overlaps: Overlaps) -> list[Candidate]:
        """Each with its chance as the span's score, and with the features that its rivals give it.

        They are taken from the likeliest down, and the longer of two equals first. No threshold plays a part.
        """
        ranked = sorted((-self.log_odds(own), span.start - span.end, span, own) for span, own in candidates)
        touching, scored = neighbours([each.span for each in candidates]), list[Candidate]()
        uncrossed, likely = set[Span](), dict[Span, Span]()  # a span that loses to a nested one still bars a crossing
        for doubt, _, span, own in ranked:
            rivals = [other for other in touching[span] if other in uncrossed or other in likely]
            is_crossed = not overlaps.crossing and any(cross(span, other) and other in uncrossed for other in rivals)
            nested = [likely[other] for other in rivals if not cross(span, other) and other in likely]
            if is_crossed or (nested and overlaps.nesting.is_flat):
                of_rivals = {"clash": 1.0}
            else:
                of_rivals = _of_nested_rivals(span, nested, overlaps)
            features, alone = own | of_rivals, chance(-doubt)
            score = self.chance(features) if of_rivals else min(alone, self.ceiling)
            span = Span(span.start, span.end, span.label, score, span.sources)
            if not is_crossed and alone >= self.likely:
                uncrossed.add(span)
            if score >= self.likely:
                likely[span] = span
            scored.append(Candidate(span, features))
        return scored


@cache
def prior() -> Scorer:
    """The weights that hold for most corpora. `python -m benchmarks.prior` fits them."""
    return Scorer(weights=json.loads(PRIOR_FILE.read_bytes()))


def _of_nested_rivals(span: Span, rivals: Iterable[Span], overlaps: Overlaps) -> Features:
    """Two labels on one range are rivals, unless one source gives it both."""
    features: Features = {}
    for rival in rivals:
        excess = (rival.end - rival.start) - (span.end - span.start)
        found = {"rare_nesting": overlaps.nesting.rarity(*((rival, span) if excess > 0 else (span, rival)))}
        if rival.label == span.label:
            found["inside" if excess > 0 else "around"] = rival.score
        elif not excess and (set(span.sources) - {MEMORY}).isdisjoint(rival.sources):
            found["same_words"] = rival.score
        features |= {name: value for name, value in found.items() if value > features.get(name, 0)}
    return features
