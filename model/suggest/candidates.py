"""Gathering what the model, the phrase memory and the other sources propose for a text, with each span's features."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..scoring.calibration import Calibration
from ..scoring.features import MEMORY, Candidate, Features, of_the_model, signed
from ..scoring.scorer import Scorer
from ..text import Range, Span, TokenizedText
from .memory import PhraseMemory

Answers = Mapping[str, Sequence[Span]]
"""For one text, the spans of each source that was asked, by its name."""


class Modelled(NamedTuple):
    """What the network finds in one text."""

    spans: Sequence[Span]  # with its own scores
    scale: Calibration
    name: str  # of its features


def gather(
    text: str, modelled: Modelled | None, answers: Answers, memory: PhraseMemory, scorer: Scorer
) -> Iterator[Candidate]:
    """Longest first, as the memory counts a phrase apart where it lies inside a likely span."""
    tokens, given = memory.read(text), defaultdict[Span, dict[str, float]](dict)
    for name, spans in answers.items():
        for span in spans:
            given[span][name] = span.score
    of_model, otherwise = dict[Span, Candidate](), {"proposed": 1.0}
    if modelled:
        of_model = {each.span: each for each in of_the_model(text, *modelled)}
        otherwise |= signed(modelled.name, modelled.scale.log_odds(modelled.scale.lowest))
    labels: dict[tuple[int, int], list[str]] = {tokens.offsets(where): [] for where in memory.phrases.find(tokens)}
    for span in {*of_model, *given}:
        labels.setdefault((span.start, span.end), []).append(span.label)

    recall = memory.recalling(tokens)
    for start, end in sorted(labels, key=lambda ends: (ends[0] - ends[1], ends)):
        where, proposed = tokens.range_of(Span(start, end, "")), labels[start, end]
        recalled = recall(where, proposed) if where else dict.fromkeys(sorted(proposed), Features())
        for label, remembered in recalled.items():
            span = Span(start, end, label)
            span, features = of_model.get(span) or (span, otherwise)
            scores = given.get(span, {})
            features = {**features, **remembered, **_of_sources(label, scores, answers)}
            if modelled and scores and (doubt := features.pop(f"{modelled.name}_against", 0)):
                # A source is there for what the model lacks, so only its record says what that doubt is worth.
                features |= {f"{modelled.name}_against: {name}": doubt / len(scores) for name in scores}
            if where and scores and _is_beside_a_name(tokens, where):
                features["beside_a_name"] = 1  # a project's own, as only its record tells what that is worth
            if where and scorer.chance(features) >= scorer.likely:
                tokens.mark(where, label)
            if sources := (*scores, *span.sources, *([MEMORY] if "marked" in features else [])):
                yield Candidate(Span(start, end, label, sources=sources), features)


def _of_sources(label: str, scores: Mapping[str, float], asked: Answers) -> Features:
    """`scores` are those of the sources that propose the span."""
    features = {f"missed_by: {name}": 1.0 for name in asked if name not in scores}
    for name, score in scores.items():
        features |= {f"proposed_by: {name}": 1, f"proposed_by: {name}, as {label}": 1, "sources": len(scores)}
        if score < 1:  # each source has a scale of its own
            features[f"doubted_by: {name}"] = 1 - score
    return features


def _is_beside_a_name(text: TokenizedText, where: Range) -> bool:
    """Whether a capitalised word stands next to it, as "Social" does to "Democratic Party", and begins no sentence."""
    first, stop = where
    before = text.words[first - 1 : first] if first > 1 and text.words[first - 2] not in ".!?" else []
    return any(word[0].isupper() for word in (*before, *text.words[stop : stop + 1]))
