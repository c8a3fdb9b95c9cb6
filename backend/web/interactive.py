"""Interactive mode: when an annotator marks or relabels some words, their other occurrences are suggested."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import Any

from ...model.suggest.weighing import Weighed
from ...model.text import Affixes, Document, Range, Span, TokenizedText, cuts_words, marked_in, trimmed_spans
from ...model.text.spans import overlapping
from ..labelstudio.messages import Predict
from ..labelstudio.results import Region, Suggestion, by_region, regions
from ..labelstudio.text_object import TextObject
from ..projects.schema import LabelSchema
from ..projects.tasks import TaskReader

_TASKS_REMEMBERED = 1000


class Interactive:
    """Label Studio sends all regions with the label in question, and does not say which of them was touched.

    That is any which differs from how we last saw it, or else from the editor's last draft.
    """

    def __init__(self, reader: TaskReader) -> None:
        self._reader = reader
        self._seen = lru_cache(_TASKS_REMEMBERED)(lambda project, task: dict[str, list[Region]]())

    def repeat(self, message: Predict, schema: LabelSchema) -> Suggestion:
        ((id_, data, _),) = message.asked
        task, seen = self._reader.read(message.project, schema, id_, data), self._seen(message.project, id_)
        drawn, drafted = by_region(message.drawn), by_region(message.drafted)
        before = {region: regions(results) for region, results in drafted.items()} | seen

        def is_touched(region: str) -> bool:
            if region in before:
                return before[region] != regions(drawn[region])
            return not any(each.is_suggestion(drawn[region][0]) for each in task.objects)

        # A draft may be saved just before the call. A region that was drawn is then still the last.
        touched = [*filter(is_touched, drawn)] or [region for region in list(drawn)[-1:] if region not in seen]
        seen.update({region: regions(results) for region, results in drawn.items()})
        results = [result for region in touched for result in drawn[region]]
        found = [_occurrences(each, results, message.drawn) for each in task.objects]
        if schema.options.nesting == "never":
            marked = (each.to_spans([*message.drawn, *message.drafted])[0] for each in task.objects)
            found = [*map(_beside, found, marked)]
        return task.suggestion((Weighed(spans, []), []) for spans in found)


def _beside(found: list[Span], marked: Iterable[Span]) -> list[Span]:
    """Those that overlap nothing that is marked, nor an earlier one of them."""
    own = set(marked)
    lost = {first if second in own else second for first, second in overlapping([*found, *own])} | own
    return [span for span in found if span not in lost]


def _occurrences(shown: TextObject, touched: list[Any], drawn: list[Any]) -> list[Span]:
    def marked(results: list[Any]) -> Document:
        inside = (
            replace(s, start=max(s.start, 0), end=min(s.end, len(shown.text))) for s in shown.to_spans(results)[0]
        )
        return Document(shown.text, tuple(inside))

    def ranges(results: list[Any]) -> list[tuple[Range, str]]:
        return [(where, span.label) for span in trimmed_spans(marked(results)) if (where := text.range_of(span))]

    text = TokenizedText(shown.text, by_letter=cuts_words(marked_in(marked(drawn))))
    found = set[tuple[Range, str]]()
    for where, label in ranges(touched):
        found.update((each, label) for each in text.find(text.at(where)) if _stands_alike(text, each, where))
    return [Span(*text.offsets(where), label) for where, label in sorted(found - set(ranges(drawn)))]


def _stands_alike(text: TokenizedText, other: Range, marked: Range) -> bool:
    if text.by_letter and marked[1] - marked[0] == 1:  # one syllable, such as a Korean surname, is in many other words
        return Affixes.of(text.text, *text.offsets(other)) == Affixes.of(text.text, *text.offsets(marked))
    return text.is_part_of_a_word(other) <= text.is_part_of_a_word(marked)
