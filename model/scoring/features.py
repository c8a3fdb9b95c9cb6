"""What the scorer knows of a proposed span. Every feature has a name, and a value of 0 or more."""

from collections import defaultdict
from collections.abc import Sequence
from enum import Enum
from functools import lru_cache
from statistics import fmean
from typing import NamedTuple

from .. import constants
from ..text import Detail, Span
from ..text.odds import log_odds
from ..text.spans import sort_of
from .calibration import Calibration

MODEL = "model"  # the name of the source that is the network
MEMORY = "memory"

Features = dict[str, float]


class Candidate(NamedTuple):
    span: Span  # with the names of the `sources` that proposed it
    features: Features  # less those that are 0


class Side(Enum):
    """What a feature may say of a span. Each value is the bounds of such a feature's weight."""

    FOR = 0.01, None
    AGAINST = None, -0.01
    EITHER = None, None


SIDES = {
    "proposed": Side.EITHER,  # 1 for every span
    # The network: `of_the_model`
    "model_for": Side.FOR,  # its log-odds on the common scale, if they are above 0
    "model_against": Side.AGAINST,  # how far they are below 0; a span that it misses has the lowest that it proposes
    "model_beyond_doubt": Side.EITHER,  # how far they are above those of a score of `SUREST`
    "repeats_for": Side.FOR,  # how much higher their mean is where the text has the same words again
    "repeats_against": Side.AGAINST,  # or how much lower
    "taught_for": Side.FOR,  # as `model_for`, of a network that the other sources taught, and that repeats their errors
    "taught_against": Side.AGAINST,
    # The likelier spans that overlap it: `Scorer.score`
    "clash": Side.AGAINST,  # 1 if the decoder could not show both
    "same_words": Side.AGAINST,  # the chance of one that gives its words another label
    "inside": Side.EITHER,  # the chance of one with its own label that it lies inside, and may be a part of
    "around": Side.EITHER,  # the same of one that lies inside it
    "rare_nesting": Side.AGAINST,  # how seldom the annotations nest those two labels
    # The phrase memory: model/suggest/memory.py
    "new_phrase": Side.EITHER,  # 1 if no remembered text has its words
    "marked": Side.FOR,  # the share of those texts in which the words got this label
    "marked_otherwise": Side.AGAINST,  # in which they got another
    "unmarked": Side.AGAINST,  # in which they got none
    "marked_unlearned": Side.FOR,  # the same three, of the texts that the network has not learned
    "marked_otherwise_unlearned": Side.AGAINST,
    "unmarked_unlearned": Side.AGAINST,
    "just_marked": Side.FOR,  # 1 if the latest of the texts is such a one, and gives the words this label
    "just_unmarked": Side.AGAINST,  # if it gives them another; or none, and the text before does not mark them either
    # The other sources: model/suggest/candidates.py
    "sources": Side.EITHER,  # how many propose it
    # A relation, an attribute or a choice: `of_a_detail`
    "relation": Side.EITHER,  # 1 for each of that sort
    "attribute": Side.EITHER,
    "choice": Side.EITHER,
    "detail_for": Side.FOR,  # the log-odds that the network gives it, if they are above 0
    "detail_against": Side.AGAINST,
}
"""The features that have a weight in the prior. A project adds its own, such as "proposed_by: llm", to either side."""

CORRECTIONS = "just_marked", "just_unmarked"


@lru_cache(maxsize=4096)
def side_of(name: str) -> Side:
    """A project's own "model_against: llm" is on the side of "model_against"."""
    return SIDES.get(name.partition(":")[0], Side.EITHER)


def counted(features: Features) -> Features:
    """After a correction, only the features on its side count. So it shows at once, whatever the others say."""
    for name in CORRECTIONS:
        if name in features:
            side = SIDES[name]
            return {other: value for other, value in features.items() if side_of(other) is side}
    return features


def signed(name: str, amount: float) -> Features:
    """An amount that may be negative, as one of the features NAME_for and NAME_against."""
    return {f"{name}_for": amount} if amount >= 0 else {f"{name}_against": -amount}


def of_the_model(text: str, spans: Sequence[Span], scale: Calibration, name: str = MODEL) -> list[Candidate]:
    """`spans` have the network's own scores."""
    surest, by_phrase = scale.log_odds(constants.SUREST), defaultdict(list)
    placed = [(span, scale.log_odds(span.score), (text[span.start : span.end], span.label)) for span in spans]
    for _, logit, phrase in placed:
        by_phrase[phrase].append(min(logit, surest))
    means, candidates = {phrase: fmean(each) for phrase, each in by_phrase.items() if len(each) > 1}, []
    for span, logit, phrase in placed:
        own = min(logit, surest)
        features = {"proposed": 1.0} | signed(name, own)
        if logit > surest:
            features["model_beyond_doubt"] = logit - surest
        if phrase in means:
            features |= signed("repeats", means[phrase] - own)
        candidates.append(Candidate(Span(span.start, span.end, span.label, sources=(MODEL,)), features))
    return candidates


def of_a_detail(detail: Detail) -> Features:
    return {sort_of(detail.kind): 1, f"kind: {detail.kind}": 1} | signed("detail", log_odds(detail.score))
