"""Combining the sources' spans with the phrase memory, into the spans that an annotator is shown."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

from pydantic import BaseModel

from .. import constants
from ..text import Document, Range, Span, TokenizedText, tokenized, without_crossing
from .memory import Evidence, PhraseMemory
from .source import MODEL


class DecisionRule(BaseModel, frozen=True):
    """How scores become suggestions. Each version has one, tuned on held-out texts."""

    threshold: float = 0.5
    thresholds: dict[str, float] = {}  # for the labels that have their own
    memory_weight: float = constants.MEMORY_WEIGHTS_TRIED[1]
    crossing: bool = False  # whether spans that cross each other may be suggested

    def passes(self, span: Span) -> bool:
        return span.score >= self.thresholds.get(span.label, self.threshold)


def combine(text: str, found: Mapping[str, Sequence[Span]], memory: PhraseMemory, rule: DecisionRule) -> list[Span]:
    """`found` has each source's spans under that source's name.

    A span's score is the weighted mean of the model's score and of what annotators did with its phrase. A span from
    another source counts as a fresh mark by an annotator, until annotators have met that phrase themselves.
    """
    tokens, spans = tokenized(Document(text)).unmarked(), []
    modelled = _model_scores(tokens, found.get(MODEL, ()))
    proposed: dict[Range, dict[str, Evidence]] = defaultdict(dict)
    for span in (span for name in found if name != MODEL for span in found[name]):
        if where := tokens.range_of(span):
            proposed[where][span.label] = Evidence(span.score, 1, True)
    # Longest first, so that the memory knows what each phrase lies inside.
    for where in sorted({*memory.phrases.find(tokens), *modelled, *proposed}, key=lambda at: (at[0] - at[1], at)):
        scores = modelled.get(where, {})
        remembered = memory.recall(tokens, where, list(scores))
        evidence = proposed.get(where, {}) if remembered is None else remembered
        # Without a model, one deletion is only a vote. But a change of label is followed at once.
        overrules = MODEL in found or {True, False} <= {each.correction for each in evidence.values()}
        for label in sorted(scores.keys() | evidence.keys()):
            marked, seen, correction = evidence.get(label, Evidence(0, 0, None))
            if MODEL in found:
                score = (scores.get(label, 0) + rule.memory_weight * marked) / (1 + rule.memory_weight * seen)
            else:
                score = (constants.SCORE_WITHOUT_MODEL + marked) / (1 + seen)
            if overrules and correction is not None and not tokens.is_crossed(where):
                score = max(score, constants.SCORE_OF_A_CORRECTION) if correction else 0
            if rule.passes(span := Span(*tokens.offsets(where), label, score)):
                tokens.mark(where, label)
                spans.append(span)
    return sorted(spans if rule.crossing else without_crossing(spans))


def _model_scores(text: TokenizedText, spans: Sequence[Span]) -> dict[Range, dict[str, float]]:
    """Each score is moved halfway to the mean for its phrase, as a phrase mostly has one meaning throughout a text."""
    placed = [(where, span) for span in spans if (where := text.range_of(span))]
    repeats, scores = defaultdict(list), defaultdict[Range, dict[str, float]](dict)
    for where, span in placed:
        repeats[text.at(where), span.label].append(span.score)
    for where, span in placed:
        scores[where][span.label] = (span.score + fmean(repeats[text.at(where), span.label])) / 2
    return scores
