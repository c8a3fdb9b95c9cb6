"""The steps of a review, as functions on texts. A project's job takes the same steps, in turns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from .. import constants
from ..cache import Cache
from ..errors import PyramidError
from ..learning.rates import estimate
from ..learning.vote import Poll, Rates
from ..presets import Preset
from ..progress import Progress, silent
from .annotations import AnnotatedText, Effort, Reading
from .assessment import Review, assess
from .concepts import concept_disputes
from .cross_validation import cross_validate, is_enough, next_turn
from .disputes import Dispute, against_decisions, disputes
from .outlook import forecast


class Conclusion(NamedTuple):
    review: Review
    rates: Rates  # for the vote, in which the model takes part
    disputes: list[Dispute]  # least certain first


def among_people(texts: Sequence[AnnotatedText], weighs_annotators: bool = True) -> list[AnnotatedText]:
    """Voted on without the model. The folds learn from these, and are scored against them."""
    rates = estimate(_polls(texts, {})) if weighs_annotators else Rates()
    return [text.under(rates) for text in texts]


def conclude(
    texts: Sequence[AnnotatedText],
    readings: Mapping[str, Reading],
    efforts: Sequence[Effort] = (),
    verdicts: Mapping[str, bool] = {},
    weighs_annotators: bool = True,
    progress: Progress = silent,
) -> Conclusion:

    def assessed(rates: Rates) -> tuple[list[AnnotatedText], Review]:
        voted = [text.under(rates, readings.get(text.key)) for text in texts]
        return voted, assess(voted, readings, efforts, verdicts, progress)

    voted, review = assessed(rates := estimate(_polls(texts, readings)) if weighs_annotators else Rates())
    ballots = (each for text in texts for each in text.ballots if text.ballots[1:])
    doubted = {each.voter: review.weights[each.annotator] for each in ballots if each.annotator in review.weights}
    if doubted and weighs_annotators:
        voted, review = assessed(rates := estimate(_polls(texts, readings), doubted))
    polls = list(zip((text for text in voted if text.ballots[1:]), _polls(voted, readings), strict=True))
    disputed = [each for pair in polls for each in disputes(*pair, rates)]
    against = [each for text in voted for each in against_decisions(text, rates)]
    options = ((each["key"], option["span"]) for each in disputed for option in each["options"] if option["span"])
    taken = {(key, at["start"], at["end"]) for key, at in (*options, *((each["key"], each) for each in against))}
    findings = [*against, *(each for each in review.findings if (each["key"], each["start"], each["end"]) not in taken)]
    disputed += [each for pair in polls for each in concept_disputes(*pair, rates)]
    return Conclusion(replace(review, findings=findings), rates, sorted(disputed, key=lambda each: -each["score"]))


def review_all(
    texts: Sequence[AnnotatedText],
    preset: Preset,
    efforts: Sequence[Effort] = (),
    device: str | None = None,
    cache: Cache | None = None,
    progress: Progress = silent,
) -> tuple[Conclusion, dict[str, Any] | None]:
    """A whole review at once, and the forecast."""
    if not is_enough(texts := among_people(texts)):
        raise PyramidError(f"a review takes {constants.SPANS_TO_REVIEW} spans in {constants.FOLDS} or more texts")
    readings: dict[str, Reading] = {}
    while chosen := next_turn(texts, readings):
        turn = cross_validate(chosen, preset, device, cache, progress)
        readings |= turn.readings
    found = conclude(texts, readings, efforts)
    return found, forecast(trusted_of(texts, found.review), turn, texts)


def trusted_of(texts: Iterable[AnnotatedText], review: Review) -> list[AnnotatedText]:
    keys = {each.key for each in review.trusted}
    return [each for each in texts if each.key in keys]


def _polls(texts: Iterable[AnnotatedText], readings: Mapping[str, Reading]) -> Iterable[Poll]:
    shared = (text for text in texts if text.ballots[1:])
    return (Poll(text.ballots, readings[text.key].log_odds if text.key in readings else {}) for text in shared)
