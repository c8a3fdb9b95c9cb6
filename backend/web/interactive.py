"""Interactive mode: when an annotator marks or relabels some words, their other occurrences get that label too.

In a project with concepts, they all get one.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from ...model.linking.documents import Linking
from ...model.text import Affixes, Document, Range, Span, TokenizedText, cuts_words, marked_in, trimmed_spans
from ...model.text.spans import overlapping
from ..labelstudio.concepts import with_concepts
from ..labelstudio.messages import Predict
from ..labelstudio.results import Suggestion, by_region, regions
from ..labelstudio.screen import again, first_label, in_place_of, other_results, results_of, saved_results
from ..labelstudio.text_object import TextObject
from ..projects.schema import LabelSchema
from ..projects.tasks import TaskReader, TaskTexts

_TASKS_REMEMBERED = 1000

_Place = tuple[int, int, str]
"""A range of a text, and a control tag. We never put a second region of one tag on a range."""


class _Region(NamedTuple):
    results: list[Any]  # that label it
    by_hand: bool  # whether a person drew or changed it. Then we leave it alone


class Interactive:
    """Label Studio sends all regions with the label in question, but not which was touched, nor the other regions.

    Both are told from what we last saw and sent, or else from the editor's draft or its prediction.
    """

    def __init__(self, reader: TaskReader) -> None:
        self._reader = reader
        self._seen = lru_cache(_TASKS_REMEMBERED)(lambda project, task, annotations: dict[str, _Region]())

    def repeat(
        self, message: Predict, schema: LabelSchema, linking: Callable[[], Linking | None] = lambda: None
    ) -> Suggestion:
        """`linking` is called only if the text takes concepts, as it may wait for the project's model."""
        ((id_, data, _),) = message.asked
        task, drawn = self._reader.read(message.project, schema, id_, data), by_region(message.drawn)
        submitted = len(results_of(message, "annotations"))  # so that the next annotator starts anew
        seen, saved = self._seen(message.project, id_, submitted), saved_results(message, drawn)

        def first_seen(results: list[Any]) -> _Region:
            return _Region(results, not any(each.is_suggestion(results[0]) for each in task.objects))

        before = {region: first_seen(results) for region, results in by_region(saved).items()} | seen

        ours = {region: each.results for region, each in before.items() if not each.by_hand}

        def is_touched(region: str) -> bool:
            if region in before:
                return regions(before[region].results) != regions(drawn[region])
            return first_seen(drawn[region]).by_hand

        # A draft may be saved just before the call. A region that was drawn is then still the last.
        touched = [*filter(is_touched, drawn)] or [region for region in list(drawn)[-1:] if region not in seen]
        now = {region: before.get(region) or first_seen(results) for region, results in drawn.items()}
        now |= {region: _Region(drawn[region], by_hand=True) for region in touched}
        # Any other region with this label has been deleted, or it would have been sent.
        labels = set(map(first_label, drawn.values()))
        screen = {region: each for region, each in before.items() if first_label(each.results) not in labels} | now

        marks = [result for region in touched for result in drawn[region]]
        # The editor shows a replaced region's new label only while a label is switched on, as it is after a change.
        may_replace = any(region in before and is_touched(region) for region in touched)
        free = {region for region, each in screen.items() if may_replace and not each.by_hand}
        changes = [_changes(shown, marks, screen, free, schema.options.nesting != "never") for shown in task.objects]
        added = _results(task, changes, screen)
        seen.update(now | {region: _Region(results, by_hand=False) for region, results in by_region(added).items()})
        others = [*other_results(added, saved)]
        if any(each.tag.concepts for each in task.objects) and (found := linking()):
            own = [again(each, ours.get(at, [])) for at in touched for each in drawn[at]]
            added, redrawn = _linked(task, added, others, found), _linked(task, own, message.drawn, found)
            if redrawn != own:
                others += [*redrawn, *other_results(redrawn, message.drawn)]
        return Suggestion([*added, *others], task.warning)


def _linked(task: TaskTexts, results: list[Any], others: list[Any], linking: Linking) -> list[Any]:
    by_text = ((shown, [*filter(shown.is_marked_by, results)]) for shown in task.objects)
    return [
        each
        for shown, own in by_text
        for each in (with_concepts(shown, own, others, linking) if shown.tag.concepts else own)
    ]


def _changes(
    shown: TextObject, marks: list[Any], screen: Mapping[str, _Region], free: set[str], nests: bool
) -> dict[Span, str | None]:
    """The spans to send, each with the id of the `free` region that it takes the place of, if any."""
    if not (marked := _spans(shown, marks)):
        return {}
    present = {region: _spans(shown, each.results) for region, each in screen.items()}
    there = defaultdict[_Place, list[str]](list)
    for region, spans in present.items():
        for place in _by_place(shown, spans):
            there[place].append(region)
    on_screen = Document(shown.text, tuple(span for spans in present.values() for span in spans))
    found = _occurrences(TokenizedText(shown.text, by_letter=cuts_words(marked_in(on_screen))), marked)
    changes = dict[Span, str | None]()
    for place, spans in _by_place(shown, found).items():
        # A region of ours keeps its id when someone drags it elsewhere.
        rivals = there[place] or [id_ for span in spans if (id_ := shown.region_id(span)) and id_ in screen]
        if all(each in free and _by_place(shown, present[each])[place] != spans for each in rivals):
            changes |= dict.fromkeys(sorted(spans), rivals[0] if rivals else None)
    if nests:
        return changes
    replaced = set(changes.values())
    staying = (span for region, spans in present.items() if region not in replaced for span in spans)
    return {span: changes[span] for span in _beside(list(changes), staying)}


def _results(task: TaskTexts, changes: list[dict[Span, str | None]], screen: Mapping[str, _Region]) -> list[Any]:
    """Those of the changes that `maxUsages` leaves room for."""
    replaced = {region for spans in changes for region in spans.values()}
    staying = [result for region, each in screen.items() if region not in replaced for result in each.results]
    results = []
    for shown, own, allowed in zip(task.objects, changes, task.allowed(changes, staying), strict=True):
        old = {shown.region_id(span): screen[region].results for span, region in own.items() if region}
        results += [in_place_of(old.get(each["id"], []), each) for each in shown.to_results(allowed)]
    return results


def _spans(shown: TextObject, results: list[Any]) -> set[Span]:
    inside = (replace(s, start=max(s.start, 0), end=min(s.end, len(shown.text))) for s in shown.to_spans(results)[0])
    return trimmed_spans(Document(shown.text, tuple(inside)))


def _by_place(shown: TextObject, spans: Iterable[Span]) -> dict[_Place, set[Span]]:
    places = defaultdict(set)
    for span in sorted(spans):
        places[span.start, span.end, shown.tag.by_name[span.label].tag].add(span)
    return places


def _beside(found: list[Span], marked: Iterable[Span]) -> list[Span]:
    """Those that overlap nothing that is marked, nor an earlier one of them."""
    own = set(marked)
    lost = {first if second in own else second for first, second in overlapping([*found, *own])} | own
    return [span for span in found if span not in lost]


def _occurrences(text: TokenizedText, marked: Iterable[Span]) -> Iterator[Span]:
    for span in marked:
        if where := text.range_of(span):
            others = (each for each in text.find(text.at(where)) if each != where and _stands_alike(text, each, where))
            yield from (Span(*text.offsets(each), span.label) for each in others)


def _stands_alike(text: TokenizedText, other: Range, marked: Range) -> bool:
    if text.by_letter and marked[1] - marked[0] == 1:  # one syllable, such as a Korean surname, is in many other words
        return Affixes.of(text.text, *text.offsets(other)) == Affixes.of(text.text, *text.offsets(marked))
    return text.is_part_of_a_word(other) <= text.is_part_of_a_word(marked)
