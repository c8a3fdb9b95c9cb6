"""Where an annotation differs from the spans of a model that never saw its text, and the evidence for an error there.

Evidence is a likelihood ratio: how many times likelier the facts of a place are if the annotation is wrong there than
if it is right. It does not depend on how often the annotator errs.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from enum import StrEnum
from functools import cache
from typing import NamedTuple, Self

from .. import constants
from ..scoring.decoder import cross
from ..scoring.features import Features
from ..scoring.fitting import Row, Rows, fit
from ..scoring.scorer import Scorer
from ..text import Document, Span, trimmed_spans
from ..text.odds import log_odds
from .annotations import AnnotatedText, Reading
from .precedents import Elsewhere


class Kind(StrEnum):
    MISSED = "missed"
    SPURIOUS = "spurious"
    WRONG_LABEL = "wrong_label"
    WRONG_BOUNDARY = "wrong_boundary"
    INCONSISTENT = "inconsistent"  # the model has no objection, but the phrase mostly has another label


SLIPS = Kind.MISSED, Kind.SPURIOUS, Kind.WRONG_LABEL, Kind.WRONG_BOUNDARY

# Of each feature in the logarithm of each slip's evidence. `python -m benchmarks.review weights` fits them.
_WEIGHTS: Mapping[str, Sequence[float]] = {
    "constant": (0.58, -5.19, -2.96, -2.22),
    "far apart": (0, 0, 0, -3.4),
    "mark has its label elsewhere": (0, -1.35, -2.58, -1.4),
    "mark has others elsewhere": (0, 0.95, 2.14, 0.79),
    "mark is unmarked elsewhere": (0, -0.02, -0.01, -0.17),
    "mark's log-odds": (0, -0.78, -1.18, -1.16),
    "mark's odd edges": (0, 0.37, -0.09, 0.81),
    "mark's words": (0, 0.2, 0.28, -0.76),
    "rival has its label elsewhere": (0.92, 0, -0.05, 1.15),
    "rival has others elsewhere": (-0.76, 0, -1.82, 0.23),
    "rival is unmarked elsewhere": (-0.63, 0, -0.01, -0.26),
    "rival's log-odds": (1.31, 0, 0.88, 1.05),
    "rival's odd edges": (-0.39, 0, -0.09, -0.58),
    "rival's words": (0.64, 0, 0.28, 0.43),
    "touches a mark": (-3.67, 0, 0, 0),
    "touches a mark, by nesting": (2.61, 0, 0, 0),
}


class Sharpness(NamedTuple):
    """What the model's scores are worth in one project: a line through their log-odds."""

    slope: float
    offset: float

    @classmethod
    def of(cls, texts: Iterable[AnnotatedText], readings: Mapping[str, Reading]) -> Self:
        """Fitted to which of the model's spans people marked (Platt scaling), times the share of marks that it sees."""
        rows, marks = list[Row](), 0
        for text in texts:
            marked, spans = trimmed_spans(text.merged), _likely(readings[text.key].spans, text.merged)
            rows += [Row({"slope": log_odds(span.score), "offset": 1}, span in marked) for span in spans]
            marks += len(marked)
        start = Scorer(weights={"slope": constants.USUAL_SLOPE, "offset": 0})
        line = fit(start, [(Rows(rows), 1)], constants.LINE_DEVIATIONS.__getitem__).weights
        seen = sum(row.is_kept for row in rows) / (marks or 1)
        return cls(seen * max(line["slope"], 0), seen * line["offset"])


class Slip(NamedTuple):
    """One way in which an annotation may be wrong."""

    kind: Kind
    proposed: Span | None
    features: Features

    @property
    def evidence(self) -> float:
        column = SLIPS.index(self.kind)
        return math.exp(sum(_WEIGHTS[name][column] * value for name, value in self.features.items()))


class Discrepancy(NamedTuple):
    kind: Kind
    marked: Span | None  # as the annotation has it
    proposed: Span | None  # as it should perhaps be
    evidence: float
    verdict: bool | None = None  # whether the annotation is wrong here, if a lead has said so
    score: float = 0  # the chance that it is, once the annotator's error rate is known

    @property
    def spans(self) -> list[Span]:
        return [span for span in (self.marked, self.proposed) if span]

    @property
    def span(self) -> Span:
        return self.spans[0]


class Comparison:
    """One annotation, and a model's scores for the spans that it marks and for all others that are at all likely."""

    def __init__(self, annotation: Document, scored: Sequence[Span]) -> None:
        self._scores = {span: span.score for span in scored}
        self._marked = trimmed_spans(annotation)
        self._found = _likely(scored, annotation)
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

    def slips(self, sharpness: Sharpness, elsewhere: Elsewhere) -> Iterator[tuple[Span | None, list[Slip]]]:
        """Each mark with the slips that may have led to it, and None with each span that may have been missed."""

        @cache
        def facts(role: str, span: Span) -> Features:
            return _facts(role, span, sharpness.slope * log_odds(self._scores[span]) + sharpness.offset, elsewhere)

        mistaken = set[Span]()
        for span in sorted(self._marked):
            near = (each for each in self._found_at.near(span) if each not in self._marked)
            rivals = {each: kind for each in near if (kind := _confusion(span, each))}
            if self._scores.get(span, 0) < 0.5:
                mistaken.update(rivals)
            if span in self._scores:
                own = {"constant": 1.0} | facts("mark", span)
                slips = [Slip(Kind.SPURIOUS, None, own)]
                for rival, kind in rivals.items():
                    is_far = abs(elsewhere.words(span) - elsewhere.words(rival)) > 1
                    is_far |= span.start != rival.start and span.end != rival.end
                    slips.append(Slip(kind, rival, own | facts("rival", rival) | {"far apart": is_far}))
                yield span, slips
        for span in self._found:
            if span not in self._marked and span not in mistaken:
                around = {"constant": 1.0}
                if self._marked_at.near(span):
                    around |= {"touches a mark": 1.0, "touches a mark, by nesting": elsewhere.nesting}
                yield None, [Slip(Kind.MISSED, span, around | facts("rival", span))]

    def discrepancies(self, sharpness: Sharpness, elsewhere: Elsewhere) -> Iterator[Discrepancy]:
        """Each has the evidence of all its slips together, and proposes to undo the likeliest."""
        for marked, slips in self.slips(sharpness, elsewhere):
            kind, proposed, _ = max(slips, key=lambda slip: slip.evidence)
            if marked and not (proposed and proposed.score >= 0.5):
                labels = elsewhere.labels(marked)
                usual = replace(marked, label=max(labels, key=labels.__getitem__, default=marked.label))
                if labels[usual.label] > labels[marked.label] and usual not in self._marked:
                    kind, proposed = Kind.INCONSISTENT, usual
            yield Discrepancy(kind, marked, proposed, sum(slip.evidence for slip in slips))


def one_for_a_place(discrepancies: Iterable[Discrepancy]) -> list[Discrepancy]:
    """Of those that are about the same place in a text: the one with a verdict, or else the likeliest."""
    kept, taken = [], _Index(())
    for each in sorted(discrepancies, key=lambda each: (each.verdict is None, -each.score, -each.evidence)):
        if not any(is_one_place(span, other) for span in each.spans for other in taken.near(span)):
            kept.append(each)
            taken.add(each.spans)
    return kept


def is_one_place(one: Span, other: Span) -> bool:
    """Spans that overlap are, unless one lies inside the other with another label, as nested entities do."""
    overlap = one.start < other.end and other.start < one.end
    return overlap and (cross(one, other) or _confusion(one, other) is not None)


def _likely(spans: Iterable[Span], annotation: Document) -> list[Span]:
    return [span for span in spans if span.score >= constants.LOWEST_RIVAL and span.label not in annotation.unknown]


def _confusion(marked: Span, meant: Span) -> Kind | None:
    """The one slip that turns one of two different, overlapping spans into the other."""
    if (marked.start, marked.end) == (meant.start, meant.end):
        return Kind.WRONG_LABEL
    return Kind.WRONG_BOUNDARY if marked.label == meant.label else None


def _facts(role: str, span: Span, of_the_model: float, elsewhere: Elsewhere) -> Features:
    labels = elsewhere.labels(span)
    return {
        f"{role}'s log-odds": of_the_model,
        f"{role} has its label elsewhere": math.log1p(labels[span.label]),
        f"{role} has others elsewhere": math.log1p(labels.total() - labels[span.label]),
        f"{role} is unmarked elsewhere": math.log1p(elsewhere.unmarked(span)),
        f"{role}'s odd edges": elsewhere.oddness(span),
        f"{role}'s words": math.log(elsewhere.words(span)),
    }


class _Index:
    """Finds the spans that overlap one, without going through all those of a long text."""

    def __init__(self, spans: Sequence[Span]) -> None:
        self._by_stretch: dict[int, list[Span]] = defaultdict(list)
        self.add(spans)

    def add(self, spans: Iterable[Span]) -> None:
        for span in spans:
            for stretch in self._stretches(span):
                self._by_stretch[stretch].append(span)

    def near(self, span: Span) -> list[Span]:
        close = (other for stretch in self._stretches(span) for other in self._by_stretch.get(stretch, ()))
        return sorted({other for other in close if other.start < span.end and span.start < other.end})

    @staticmethod
    def _stretches(span: Span) -> range:
        return range(span.start // constants.STRETCH_CHARACTERS, (span.end - 1) // constants.STRETCH_CHARACTERS + 1)
