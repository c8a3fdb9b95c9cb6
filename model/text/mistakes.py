"""What a model got wrong in a text: the spans that exact match counts against it, paired where they match."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from .spans import Document, Span, overlapping
from .tokens import trimmed_spans

Kind = Literal["missed", "spurious", "wrong_label", "wrong_boundary"]


class Mistake(NamedTuple):
    kind: Kind
    gold: Span | None
    found: Span | None

    @property
    def spans(self) -> list[Span]:
        return [span for span in (self.gold, self.found) if span]


def mistakes(document: Document, predicted: Iterable[Span]) -> list[Mistake]:
    """Each wrong span is in one. A pair has the same range, or else the same label and the closest overlap."""
    gold, found = trimmed_spans(document), {span for span in predicted if span.label not in document.unknown}
    missed, spurious = gold - found, found - gold
    pairs = [(a, b) if a in missed else (b, a) for a, b in overlapping(missed | spurious)]
    listed = []
    for right, wrong in sorted(pairs, key=lambda pair: (-_overlap(*pair), pair)):
        if right in missed and wrong in spurious and (right.label == wrong.label or _overlap(right, wrong) == 1):
            listed.append(Mistake("wrong_boundary" if right.label == wrong.label else "wrong_label", right, wrong))
            missed.remove(right)
            spurious.remove(wrong)
    listed += [Mistake("missed", span, None) for span in missed]
    listed += [Mistake("spurious", None, span) for span in spurious]
    return sorted(listed, key=lambda each: each.spans)


def _overlap(a: Span, b: Span) -> float:
    """Intersection over union."""
    return (min(a.end, b.end) - max(a.start, b.start)) / (max(a.end, b.end) - min(a.start, b.start))
