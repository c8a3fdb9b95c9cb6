"""Combining the model's spans with the phrase memory, and tuning that to save edits."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

from pydantic import BaseModel

from ..text.phrases import Line, Range
from ..text.spans import Document, Span, without_crossing
from ..text.tokens import trimmed_spans
from .memory import Evidence, Memory

FLOOR = 0.1
"""The model's spans are considered from this score upward."""

_UNSEEN = 0.2  # stands in for the model's score before there is one
_CORRECTED = 0.9
_WEIGHTS = (0.0, 0.35, 1.0)
_THRESHOLDS = [step / 20 for step in range(6, 19)]
_SPANS_TO_TUNE = 200  # with fewer, one of the many thresholds tried wins by chance
_STANDARD_ERRORS = 1.5


class Policy(BaseModel, frozen=True):
    threshold: float = 0.5
    thresholds: dict[str, float] = {}  # for the labels that have their own
    memory_weight: float = 0.35  # of one remembered text, against the model's score
    crossing: bool = False


def suggest(text: str, found: Sequence[Span] | None, memory: Memory, policy: Policy) -> list[Span]:
    """The spans to show. `found` are the model's from `FLOOR` upward, or None if there is no model."""
    spans = [span for span in _scored(text, found, memory, policy) if _passes(span, policy)]
    return sorted(spans if policy.crossing else without_crossing(spans))


def _passes(span: Span, policy: Policy) -> bool:
    return span.score >= policy.thresholds.get(span.label, policy.threshold)


def _scored(text: str, found: Sequence[Span] | None, memory: Memory, policy: Policy) -> Iterable[Span]:
    """Longest first, so that the memory knows what each phrase lies inside."""
    line = Line(text)
    candidates: dict[Range, dict[str, float]] = defaultdict(dict, {where: {} for where in memory.phrases.find(line)})
    placed = [(where, span) for span in found or () if (where := line.range_of(span))]
    repeats = defaultdict(list)
    for where, span in placed:
        repeats[line.at(where), span.label].append(span.score)
    for where, span in placed:  # a phrase mostly means one thing throughout a text
        candidates[where][span.label] = (span.score + fmean(repeats[line.at(where), span.label])) / 2
    for where in sorted(candidates, key=lambda where: (where[0] - where[1], where)):
        scores = candidates[where]
        evidence = memory.recall(line, where, list(scores))
        for label in sorted(scores.keys() | evidence.keys()):
            marked, seen, correction = evidence.get(label, Evidence(0, 0, None))
            if found is None:
                score = (_UNSEEN + marked) / (1 + seen)
            else:
                score = (scores.get(label, 0) + policy.memory_weight * marked) / (1 + policy.memory_weight * seen)
                if correction is not None and not line.is_crossed(where):
                    score = max(score, _CORRECTED) if correction else 0
            span = Span(*line.offsets(where), label, score)
            if _passes(span, policy):
                line.mark(where, label)
            yield span


def tune(documents: Sequence[Document], found: Sequence[Sequence[Span]], memory: Memory, policy: Policy) -> Policy:
    """Change `policy` where that clearly saves edits on these documents, which neither model nor memory has seen."""
    golds = [trimmed_spans(document) for document in documents]
    if sum(map(len, golds)) < _SPANS_TO_TUNE:
        return policy

    def outcomes(policy: Policy) -> dict[tuple[int, Span], bool]:
        """Each suggestion, and whether it was right."""
        return {
            (index, span): span in golds[index]
            for index, document in enumerate(documents)
            for span in suggest(document.text, found[index], memory, policy)
            if span.label not in document.unknown
        }

    tried = {weight: outcomes(policy.model_copy(update={"memory_weight": weight})) for weight in _WEIGHTS}
    policy = policy.model_copy(update={"memory_weight": _best(tried, policy.memory_weight)})
    offered = outcomes(policy.model_copy(update={"threshold": _THRESHOLDS[0]}))

    def best_threshold(label: str | None, default: float) -> float:
        of_label = {key: right for key, right in offered.items() if label in (None, key[1].label)}
        levels = {*_THRESHOLDS, default}
        return _best({at: {key: of_label[key] for key in of_label if key[1].score >= at} for at in levels}, default)

    threshold = best_threshold(None, policy.threshold)
    labels = [span.label for gold in golds for span in gold]
    own = {label: best_threshold(label, threshold) for label in set(labels) if labels.count(label) >= _SPANS_TO_TUNE}
    return policy.model_copy(update={"threshold": threshold, "thresholds": own})


def _best(tried: dict[float, dict[tuple[int, Span], bool]], default: float) -> float:
    """The setting that saves the most edits over the default, less a margin for chance."""

    def sure_gain(setting: float) -> float:
        ours, theirs = tried[setting], tried[default]
        changes = [1 if ours[key] else -1 for key in ours.keys() - theirs.keys()]
        changes += [-1 if theirs[key] else 1 for key in theirs.keys() - ours.keys()]
        return sum(changes) - _STANDARD_ERRORS * len(changes) ** 0.5

    return max(sorted(tried, key=lambda setting: abs(setting - default)), key=sure_gain)
