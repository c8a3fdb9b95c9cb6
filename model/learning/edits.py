"""The work of turning a suggestion into an annotation."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import asdict, astuple, dataclass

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
        return Edits(*map(sum, zip(astuple(self), astuple(other), strict=True)))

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
        return asdict(self) | {"edits": self.edits, "spans": self.spans, "saved": self.saved}


_PAIRINGS: list[tuple[Edits, Callable[[Span, Span], bool]]] = [
    (Edits(relabelled=1), lambda old, new: (old.start, old.end) == (new.start, new.end)),
    (Edits(moved=1), lambda old, new: old.label == new.label and old.start < new.end and new.start < old.end),
]


def count_edits(suggested: Iterable[Span], submitted: Iterable[Span]) -> dict[str, Edits]:
    """By label. A relabelled span counts for the label that it ended with."""
    before, after = set(suggested), set(submitted)
    labels: dict[str, Edits] = defaultdict(Edits)
    for span in before & after:
        labels[span.label] += Edits(accepted=1)
    gone, come = sorted(before - after), sorted(after - before)
    for kind, matches in _PAIRINGS:
        for new in list(come):
            if old := next((old for old in gone if matches(old, new)), None):
                gone.remove(old)
                come.remove(new)
                labels[new.label] += kind
    for spans, kind in ((gone, Edits(deleted=1)), (come, Edits(added=1))):
        for span in spans:
            labels[span.label] += kind
    return dict(labels)
