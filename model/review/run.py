"""A whole review at once, without a database: for files and simulations."""

from collections.abc import Sequence
from typing import Any

from .. import constants
from ..cache import Cache
from ..errors import PyramidError
from ..presets import Preset
from ..progress import Progress, silent
from .annotations import AnnotatedText, Effort, Reading
from .assessment import Review, assess
from .cross_validation import cross_validate, is_enough, next_turn
from .outlook import forecast


def review_all(
    texts: Sequence[AnnotatedText],
    preset: Preset,
    efforts: Sequence[Effort] = (),
    device: str | None = None,
    cache: Cache | None = None,
    progress: Progress = silent,
) -> tuple[Review, dict[str, Any] | None]:
    """The review, and the forecast."""
    if not is_enough(texts):
        raise PyramidError(f"a review takes {constants.SPANS_TO_REVIEW} spans in {constants.FOLDS} or more texts")
    readings: dict[str, Reading] = {}
    while chosen := next_turn(texts, readings):
        turn = cross_validate(chosen, preset, device, cache, progress)
        readings |= turn.readings
    review = assess(texts, readings, efforts)
    return review, forecast(review.trusted, turn, texts)
