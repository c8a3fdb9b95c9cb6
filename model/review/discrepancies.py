"""Where an annotation differs from the spans of a model that never saw its text, and how likely each is an error.

The chance of an error is a logistic function of the evidence. Its weights were fitted to errors planted in training and
dev files of SciERC and CrossNER, and the annotator's own rate of that kind of error is its prior.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

from .. import constants
from ..text import Document, Span, trimmed_spans
from ..text.odds import chance, log_odds
from .precedents import Elsewhere


class Kind(StrEnum):
    MISSED = "missed"
    SPURIOUS = "spurious"
    WRONG_LABEL = "wrong_label"
    WRONG_BOUNDARY = "wrong_boundary"
    INCONSISTENT = "inconsistent"  # the model has no objection, but the phrase mostly has another label


Priors = Mapping[Kind, float]
"""How often an annotator makes each kind of error, for a span."""

_PLANTED = 0.4 / 3  # the rate of each kind of error where the weights were fitted


class Discrepancy(NamedTuple):
    kind: Kind
    marked: Span | None  # as the annotation has it
    proposed: Span | None  # as it should perhaps be
    score: float  # the chance that the annotation is wrong here

    @property
    def span(self) -> Span:
        span = self.marked or self.proposed
        assert span
        return span


class Comparison:
    """One annotation, and a model's scores for the spans that it marks and for all others that are at all likely."""

    def __init__(self, annotation: Document, scored: Sequence[Span]) -> None:
        self._scores = {span: span.score for span in scored}
        self._marked = trimmed_spans(annotation)
        likely = (span for span in scored if span.score >= constants.LOWEST_RIVAL)
        self._found = [span for span in likely if span.label not in annotation.unknown]
        self._found_at, self._marked_at = _Index(self._found), _Index(sorted(self._marked))
        # The model has no score for a label that it never met, or for a span that ends inside one of its tokens.
        self._judged = sorted(self._marked & self._scores.keys())

    def fates(self, sure: float, is_right: Callable[[Span], bool]) -> dict[Span, Kind | None]:
        """For each span that the model is `sure` of: how the annotation departs from it, unless that `is_right`."""
        fates: dict[Span, Kind | None] = {}
        for span in self._found:
            near = self._marked_at.near(span)
            if span.score >= sure and all(each in self._scores for each in near):
                slips = ((each, _confusion(each, span)) for each in near if self._scores[each] < sure)
                place, kind = next((slip for slip in slips if slip[1]), (span, Kind.MISSED))
                fates[span] = None if span in near or is_right(place) else kind
        return fates

    def unsupported(self) -> list[Span]:
        """The marked spans anywhere near which the model sees no entity."""
        return [span for span in self._judged if not self._found_at.near(span)]

    def discrepancies(self, priors: Priors, elsewhere: Elsewhere) -> Iterator[Discrepancy]:
        mistaken = set[Span]()
        for span in sorted(self._marked):
            rivals = [each for each in self._found_at.near(span) if each not in self._marked and _confusion(span, each)]
            if self._scores.get(span, 0) < 0.5:
                mistaken.update(rivals)
            if span in self._scores:
                yield self._of_a_mark(span, max(rivals, key=lambda each: each.score, default=None), priors, elsewhere)
        for span in self._found:
            if span not in self._marked and span not in mistaken:
                marks, words, oddness = _facts(span, elsewhere)
                evidence = 0.73 * (log_odds(span.score) + words) + 0.26 * marks - 0.4 * oddness - 0.8
                evidence -= 3.65 * bool(self._marked_at.near(span))
                yield Discrepancy(Kind.MISSED, None, span, _chance(evidence, priors[Kind.MISSED]))

    def _of_a_mark(self, span: Span, rival: Span | None, priors: Priors, elsewhere: Elsewhere) -> Discrepancy:
        own, (marks, words, oddness) = log_odds(self._scores[span]), _facts(span, elsewhere)
        kind, labels = rival and _confusion(span, rival), elsewhere.labels(span)
        usual = replace(span, label=max(labels, key=labels.__getitem__, default=span.label))
        is_unusual = labels[usual.label] > labels[span.label] and usual not in self._marked
        if is_unusual and not (rival and rival.score >= 0.5):
            kind, rival = Kind.INCONSISTENT, replace(usual, score=self._scores.get(usual, constants.LOWEST_RIVAL))
        if not (rival and kind):
            prior = (priors[Kind.WRONG_LABEL] + priors[Kind.WRONG_BOUNDARY]) / 2 + 10 * priors[Kind.SPURIOUS]
            return Discrepancy(Kind.SPURIOUS, span, None, _chance(-0.35 * own - 0.9 * marks - 4.4, prior))
        its, (its_marks, _, its_oddness) = log_odds(rival.score), _facts(rival, elsewhere)
        if kind is Kind.WRONG_BOUNDARY:
            evidence = 0.56 * (its - own) + 0.8 * its_marks - 0.6 * marks + 1.07 * oddness - 0.68 * its_oddness
            return Discrepancy(kind, span, rival, _chance(evidence - 1.1 * words - 3.2, priors[kind]))
        evidence = 0.15 * its - 0.69 * own + 1.8 * its_marks - 1.4 * marks + 0.14 * words - 0.28 * oddness - 3.1
        return Discrepancy(kind, span, rival, _chance(evidence, priors[Kind.WRONG_LABEL]))


def _confusion(marked: Span, meant: Span) -> Kind | None:
    """The one slip that turns one of two different, overlapping spans into the other."""
    if (marked.start, marked.end) == (meant.start, meant.end):
        return Kind.WRONG_LABEL
    return Kind.WRONG_BOUNDARY if marked.label == meant.label else None


def _facts(span: Span, elsewhere: Elsewhere) -> tuple[float, float, float]:
    """The logarithms of its phrase's marks with its label, and of its words; and the oddness of its edges."""
    return math.log1p(elsewhere.labels(span)[span.label]), math.log(len(elsewhere.words(span))), elsewhere.oddness(span)


def _chance(evidence: float, prior: float) -> float:
    return chance(evidence + math.log(prior / _PLANTED))


class _Index:
    """Finds the spans that overlap one, without going through all those of a long text."""

    def __init__(self, spans: Sequence[Span]) -> None:
        self._by_stretch: dict[int, list[Span]] = defaultdict(list)
        for span in spans:
            for stretch in self._stretches(span):
                self._by_stretch[stretch].append(span)

    def near(self, span: Span) -> list[Span]:
        close = (other for stretch in self._stretches(span) for other in self._by_stretch.get(stretch, ()))
        return sorted({other for other in close if other.start < span.end and span.start < other.end})

    @staticmethod
    def _stretches(span: Span) -> range:
        return range(span.start // constants.STRETCH_CHARACTERS, (span.end - 1) // constants.STRETCH_CHARACTERS + 1)
