"""Choosing among the spans of several sources, by each one's record."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from .. import constants
from ..text import Range, Span, TokenizedText
from ..text.spans import overlapping
from .combine import DecisionRule
from .memory import PhraseMemory
from .record import Context, Proposal, Record
from .source import MODEL


class Weighed(NamedTuple):
    spans: list[Span]  # to show
    proposals: list[Proposal]  # all that could have been, to be compared with the annotation


def weigh(
    text: str,
    found: Mapping[str, Sequence[Span]],
    memory: PhraseMemory,
    record: Record,
    rule: DecisionRule,
    stands_alone: bool,
) -> Weighed:
    """`found` has each source's spans under its name. Under `MODEL` are those of the model and the memory together.

    What annotators did with a phrase outranks any other source, and their latest correction is always followed.
    A model `stands_alone` unless the other sources have taught it: then it repeats their errors, and backs nothing.
    """
    proposers, backed, certain = defaultdict[Span, dict[str, float]](dict), set[Span](), set[Span]()
    tokens, own_names = memory.read(text), {(MODEL, span): span.sources for span in found[MODEL]}
    cut_short = set[Span]()
    placed = [(name, span, tokens.range_of(span)) for name, spans in found.items() for span in spans]
    for name, span, where in sorted(placed, key=lambda each: each[1].start - each[1].end):  # longest first
        evidence = (memory.recall(tokens, where, [span.label]) or {}).get(span.label) if where else None
        if evidence and 2 * evidence.marked >= evidence.seen and evidence.correction is not False:
            backed.add(span)
            certain.update([span] if evidence.correction and name == MODEL else [])
        elif evidence and name != MODEL:
            continue
        proposers[span][name] = span.score
        if where:
            cut_short.update([span] if _is_part_of_a_name(tokens, where) else [])
            tokens.mark(where, span.label)  # so that the memory knows what a shorter one lies inside

    echoes, floor = (set(), constants.MODEL_FLOOR) if stands_alone else ({MODEL}, constants.GUESSING_FLOOR)
    agreed = {span for span, scores in proposers.items() if len(scores.keys() - echoes) > 1}
    contexts = (
        dict.fromkeys(cut_short, Context.PART) | _contexts(proposers) | dict.fromkeys(agreed | backed, Context.BACKED)
    )
    proposals, chosen = [], defaultdict(list)
    for span, scores in proposers.items():
        own = Context.UNSURE if max(scores.values()) < constants.SURE_SOURCE else Context.ALONE
        proposals += [Proposal(span, name, contexts.get(span, own)) for name in scores]
        precision = max(record.precision(name, span.label, contexts.get(span, own)) for name in scores)
        precision = max(precision, constants.SCORE_OF_A_CORRECTION) if span in certain else precision
        weighed = replace(
            span, score=precision, sources=tuple(n for name in scores for n in own_names.get((name, span), [name]))
        )
        if rule.passes(weighed) or (MODEL in scores and precision >= floor):
            chosen[span.start, span.end].append(weighed)
    spans = [span for rivals in chosen.values() for span in _of_the_best_source(rivals)]
    shown = rule.apart(spans, settled=set(found[MODEL]))
    return Weighed([_scored(span, proposers[span]) for span in shown], proposals)


def _scored(weighed: Span, scores: Mapping[str, float]) -> Span:
    """A span of the model keeps its own score, unless another source raises it. Its record only decides on showing."""
    if MODEL not in scores:
        return weighed
    return replace(weighed, score=max(scores[MODEL], weighed.score if len(scores) > 1 else 0))


def _is_part_of_a_name(text: TokenizedText, where: Range) -> bool:
    """Whether a capitalised word stands next to it, as "Social" does to "Democratic Party", and begins no sentence."""
    first, stop = where
    before = text.words[first - 1 : first] if first > 1 and text.words[first - 2] not in ".!?" else []
    return any(word[0].isupper() for word in (*before, *text.words[stop : stop + 1]))


def _contexts(proposers: Mapping[Span, Mapping[str, float]]) -> dict[Span, Context]:
    contexts = {}
    for first, second in overlapping(proposers):
        if second.end > first.end or (first.start, first.end) == (second.start, second.end):
            if proposers[first].keys().isdisjoint(proposers[second]):
                contexts[first] = contexts[second] = Context.RIVAL
        else:
            contexts.setdefault(second, Context.INSIDE)
    return contexts


def _of_the_best_source(rivals: list[Span]) -> list[Span]:
    """One range gets two labels only if one source gives it both. Among equals, the first source wins."""
    best = max(rivals, key=lambda span: span.score)
    return [span for span in rivals if span is best or not set(span.sources).isdisjoint(best.sources)]
