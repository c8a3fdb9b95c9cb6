"""Combining the model's spans with the phrase memory."""

from collections import defaultdict
from collections.abc import Container, Sequence
from statistics import fmean

from pydantic import BaseModel, Field, InstanceOf

from .. import constants
from ..text import Detail, Nesting, Range, Span, TokenizedText, without_crossing
from ..text.nesting import Policy
from ..text.spans import sort_of
from .memory import Evidence, PhraseMemory
from .source import MEMORY, MODEL


class DecisionRule(BaseModel, frozen=True):
    """How scores become suggestions. Each version has one, tuned on held-out texts."""

    threshold: float = 0.5
    thresholds: dict[str, float] = {}  # for the labels that have their own
    memory_weight: float = constants.MEMORY_WEIGHTS_TRIED[1]
    crossing: bool = False  # whether spans that cross each other may be suggested
    detail_thresholds: dict[str, float] = {}  # for the kinds of relation and attribute that need a higher score
    kinds: frozenset[str] | None = Field(None, exclude=True)  # if only these may be suggested
    nesting: Policy = Field("as-seen", exclude=True)
    seen: InstanceOf[Nesting] = Field(default_factory=Nesting, exclude=True)  # in the annotations

    def passes(self, span: Span) -> bool:
        return span.score >= self.thresholds.get(span.label, self.threshold)

    def apart(self, spans: list[Span], settled: Container[Span] = ()) -> list[Span]:
        """Sorted, and without those that overlap a better one in a way that the annotations seldom or never do."""
        if not self.crossing or self.nesting == "never":
            spans = without_crossing(spans)
        met = {span for span in spans if MEMORY in span.sources}
        return sorted(self.seen.under(self.nesting).choose(spans, self.passes, met, settled))

    def shows(self, detail: Detail) -> bool:
        is_offered = self.kinds is None or detail.kind in self.kinds
        return is_offered and detail.score >= self.detail_threshold(detail.kind)

    def detail_threshold(self, kind: str) -> float:
        usual = constants.SUGGESTED_RELATION if sort_of(kind) == "relation" else constants.SUGGESTED_ATTRIBUTE
        return self.detail_thresholds.get(kind, usual)


def combine(text: str, found: Sequence[Span] | None, memory: PhraseMemory, rule: DecisionRule) -> list[Span]:
    """`found` are the model's spans, if there is a model.

    A span's score is the weighted mean of the model's score and of what annotators did with its phrase.
    """
    tokens, spans = memory.read(text), []
    modelled = _model_scores(tokens, found or ())
    # Longest first, so that the memory knows what each phrase lies inside.
    for where in sorted({*memory.phrases.find(tokens), *modelled}, key=lambda at: (at[0] - at[1], at)):
        scores = modelled.get(where, {})
        evidence = memory.recall(tokens, where, list(scores)) or {}
        # Without a model, one deletion is only a vote. But a change of label is followed at once.
        overrules = found is not None or {True, False} <= {each.correction for each in evidence.values()}
        for label in sorted(scores.keys() | evidence.keys()):
            marked, seen, correction = evidence.get(label, Evidence(0, 0, None))
            if found is not None:
                score = (scores.get(label, 0) + rule.memory_weight * marked) / (1 + rule.memory_weight * seen)
            else:
                score = (constants.SCORE_WITHOUT_MODEL + marked) / (1 + seen)
            if overrules and correction is not None and not tokens.is_crossed(where):
                score = max(score, constants.SCORE_OF_A_CORRECTION) if correction else 0
            sources = (MODEL,) * (label in scores) + (MEMORY,) * bool(marked)
            if rule.passes(span := Span(*tokens.offsets(where), label, score, sources)):
                tokens.mark(where, label)
                spans.append(span)
    return rule.apart(spans)


def _model_scores(text: TokenizedText, spans: Sequence[Span]) -> dict[Range, dict[str, float]]:
    """Each score is moved halfway to the mean for its phrase, as a phrase mostly has one meaning throughout a text."""
    placed = [(where, span) for span in spans if (where := text.range_of(span))]
    repeats, scores = defaultdict(list), defaultdict[Range, dict[str, float]](dict)
    for where, span in placed:
        repeats[text.at(where), span.label].append(span.score)
    for where, span in placed:
        scores[where][span.label] = (span.score + fmean(repeats[text.at(where), span.label])) / 2
    return scores
