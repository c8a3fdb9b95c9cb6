"""Whether a score is the chance that a suggestion is right."""

from collections.abc import Iterable, Sequence
from statistics import fmean

from pyramid_ner.model.text import Document, Span, trimmed_spans

_GROUPS = 5

Groups = dict[str, tuple[int, float, float]]
"""For each range of scores: the number of suggestions, their mean score, and their precision."""


def score_groups(documents: Iterable[Document], suggested: Iterable[Sequence[Span]]) -> Groups:
    groups: list[list[tuple[float, bool]]] = [[] for _ in range(_GROUPS)]
    for gold, spans in zip(map(trimmed_spans, documents), suggested, strict=False):
        for span in spans:
            groups[min(int(span.score * _GROUPS), _GROUPS - 1)].append((span.score, span in gold))
    return {
        f"{at / _GROUPS:g} to {(at + 1) / _GROUPS:g}": (
            len(group),
            round(fmean(score for score, _ in group), 4),
            round(fmean(is_right for _, is_right in group), 4),
        )
        for at, group in enumerate(groups)
        if group
    }
