"""Choosing the thresholds and the memory's weight that save the most edits."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from .. import constants
from ..runtime.tagger import Tagger
from ..text import Detail, Document, Span, trimmed_details, trimmed_spans
from .combine import DecisionRule, combine
from .memory import PhraseMemory


def untuned(tagger: Tagger) -> DecisionRule:
    """A suggestion saves an edit if it is right, and costs one if not. So it must be likelier right than wrong.

    Without a calibration, that is about a third of the way from the preset's threshold to certainty.
    """
    least = 0.5 if tagger.preset.threshold == "argmax" else tagger.preset.threshold
    threshold = max(0.5, tagger.calibration.chance(least)) if tagger.calibration else least + (1 - least) / 3
    return DecisionRule(threshold=round(threshold, 3), crossing=tagger.description.crossing)


def tune(
    documents: Sequence[Document], found: Sequence[Sequence[Span]], memory: PhraseMemory, rule: DecisionRule
) -> DecisionRule:
    """Change `rule` where that clearly saves edits on held-out documents. `found` are the model's spans in them."""
    golds = [trimmed_spans(document) for document in documents]
    if sum(map(len, golds)) < constants.SPANS_TO_TUNE:
        return rule

    def outcomes(rule: DecisionRule) -> dict[tuple[int, Span], bool]:
        """Each suggestion, and whether it was right."""
        return {
            (index, span): span in golds[index]
            for index, document in enumerate(documents)
            for span in combine(document.text, found[index], memory, rule)
            if span.label not in document.unknown
        }

    tried = {at: outcomes(rule.model_copy(update={"memory_weight": at})) for at in constants.MEMORY_WEIGHTS_TRIED}
    rule = rule.model_copy(update={"memory_weight": _best(tried, rule.memory_weight)})
    offered = outcomes(rule.model_copy(update={"threshold": constants.THRESHOLDS_TRIED[0]}))

    def best_threshold(label: str | None, default: float) -> float:
        of_label = {key: right for key, right in offered.items() if label in (None, key[1].label)}
        levels = {*constants.THRESHOLDS_TRIED, default}
        return _best({at: {key: of_label[key] for key in of_label if key[1].score >= at} for at in levels}, default)

    threshold = best_threshold(None, rule.threshold)
    counts = Counter(span.label for gold in golds for span in gold)
    own = {label: best_threshold(label, threshold) for label in counts if counts[label] >= constants.SPANS_TO_TUNE}
    return rule.model_copy(update={"threshold": threshold, "thresholds": own})


def gate_details(documents: Sequence[Document], shown: Sequence[Document], rule: DecisionRule) -> DecisionRule:
    """Raise the threshold of each kind of detail whose suggestions clearly cost edits, if need be above any score."""
    offered: dict[str, dict[tuple[int, Detail], bool]] = defaultdict(dict)
    for index, (document, suggested) in enumerate(zip(documents, shown, strict=True)):
        gold = trimmed_details(document)
        for detail in (each for each in suggested.details if each.kind not in document.unasked):
            offered[detail.kind][index, detail] = detail in gold
    raised: dict[str, float] = {}
    for kind, own in offered.items():
        usual = rule.detail_threshold(kind)
        levels = [usual, *(at for at in constants.THRESHOLDS_TRIED if at > usual), constants.UNREACHABLE]
        best = _best({at: {key: own[key] for key in own if key[1].score >= at} for at in levels}, usual)
        raised |= {kind: best} if best != usual else {}
    return rule.model_copy(update={"detail_thresholds": raised})


def _best(tried: Mapping[float, Mapping[Any, bool]], default: float) -> float:
    """The setting that saves the most edits over the default, less a margin for chance."""

    def sure_gain(setting: float) -> float:
        ours, theirs = tried[setting], tried[default]
        changes = [1 if ours[key] else -1 for key in ours.keys() - theirs.keys()]
        changes += [-1 if theirs[key] else 1 for key in theirs.keys() - ours.keys()]
        return sum(changes) - constants.TUNING_MARGIN * len(changes) ** 0.5

    return max(sorted(tried, key=lambda setting: abs(setting - default)), key=sure_gain)
