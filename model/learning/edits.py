"""The work of turning a suggestion into an annotation."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from operator import add, attrgetter
from typing import Any

from ..text import Span


@dataclass(frozen=True)
class Edits:
    """What became of the spans. One that was relabelled or moved counts as a deletion and an addition."""

    accepted: int = 0
    relabelled: int = 0
    moved: int = 0
    deleted: int = 0
    added: int = 0

    def __add__(self, other: "Edits") -> "Edits":
        return Edits(*map(add, vars(self).values(), vars(other).values()))

    @property
    def edits(self) -> int:
        return 2 * (self.relabelled + self.moved) + self.deleted + self.added

    @property
    def spans(self) -> int:
        """Those of the annotation, each of which would be one edit without suggestions."""
        return self.accepted + self.relabelled + self.moved + self.added

    @property
    def saved(self) -> float | None:
        return 1 - self.edits / self.spans if self.spans else None

    def as_dict(self) -> dict[str, float | None]:
        return vars(self) | {"edits": self.edits, "spans": self.spans, "saved": self.saved}


def count_edits(suggested: Iterable[Span], submitted: Iterable[Span]) -> dict[str, Edits]:
    """By label. A relabelled span counts for the label that it ended with."""
    before, after = set(suggested), set(submitted)
    fates: dict[str, Counter[str]] = defaultdict(Counter)
    for span in before & after:
        fates[span.label]["accepted"] += 1
    gone, come = sorted(before - after), sorted(after - before)
    for fate, group in (("relabelled", attrgetter("start", "end")), ("moved", attrgetter("label"))):
        pairs = dict(_pairs(gone, come, group))
        for span in pairs.values():
            fates[span.label][fate] += 1
        gone, come = [span for span in gone if span not in pairs], sorted(set(come) - set(pairs.values()))
    for fate, spans in (("deleted", gone), ("added", come)):
        for span in spans:
            fates[span.label][fate] += 1
    return {label: Edits(**counts) for label, counts in fates.items()}


def count_detail_edits(suggested: Iterable[tuple[Any, ...]], submitted: Iterable[tuple[Any, ...]]) -> dict[str, Edits]:
    """By kind. Each detail is its kind, and then whatever tells its spans."""
    before, after = set(suggested), set(submitted)
    fates: dict[str, Counter[str]] = defaultdict(Counter)
    for fate, details in (("accepted", before & after), ("deleted", before - after), ("added", after - before)):
        for kind, *_ in details:
            fates[kind][fate] += 1
    return {kind: Edits(**counts) for kind, counts in fates.items()}


def _pairs(gone: list[Span], come: list[Span], group: Callable[[Span], object]) -> Iterator[tuple[Span, Span]]:
    """Each new span with the first old one of its group that it overlaps or coincides with. Both lists are sorted."""
    waiting: dict[object, deque[Span]] = defaultdict(deque)
    for old in gone:
        waiting[group(old)].append(old)
    for new in come:
        olds = waiting[group(new)]
        while olds and olds[0].end <= new.start and olds[0].start != new.start:  # no later one can reach it either
            olds.popleft()
        if olds and (olds[0].start < new.end or olds[0].start == new.start):
            yield olds.popleft(), new
