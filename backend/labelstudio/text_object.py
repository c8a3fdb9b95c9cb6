"""What one object tag shows in one task: its plain text, and the mapping between spans of that text and regions."""

import hashlib
import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from ...model.text import Span
from .labels import AttributeControl
from .results import LABEL_KINDS, TAXONOMY, Region, extent, written_labels
from .shown_tag import ShownTag
from .task_data import UnreadableTaskError


class UnmappedError(UnreadableTaskError):
    """A region has no certain place in the text. The message is the reason under which it is counted."""

    def __init__(self, reason: str = "without offsets or labels") -> None:
        super().__init__(reason)


class Marked(NamedTuple):
    """A span, with the id of its region. Relations and per-region results refer to that."""

    id: Any
    span: Span


class TextObject:
    """A `<Text>`, whose content is its plain text.

    Another object tag is a subclass, listed in `TEXT_OBJECTS`, with its own `text`, `position` and `locate`.
    """

    TAKES_A_LIST = False  # as its content, in place of a string

    def __init__(self, tag: ShownTag, content: Any) -> None:
        self.tag = tag
        self.text: str = content
        self.borders: Sequence[int] = ()  # the offsets of the line breaks that we put between blocks or turns

    def position(self, start: int, end: int) -> dict[str, Any]:
        """A range of the text as the `value` of a result, without labels. Each result of a region has a copy."""
        return {"start": start, "end": end, "text": self.text[start:end]}

    def locate(self, value: Any) -> tuple[int, int]:
        """The range of the text that a result's `value` means. Raises `UnmappedError` if that is not certain."""
        match value:
            case {"start": int(start), "end": int(end)}:
                return start, end
        raise UnmappedError

    def crosses_a_border(self, span: Span) -> bool:
        return bisect_left(self.borders, span.start) != bisect_left(self.borders, span.end)

    def region_id(self, span: Span) -> str | None:
        """The id that `to_results` gives a span, if its label is on offer. Multiple choices on a range share one."""
        if not (label := self.tag.by_name.get(span.label)):
            return None
        key = self.tag.name, span.start, span.end, label.tag, "" if label.multiple else label.value
        return hashlib.sha256(ascii(key).encode()).hexdigest()[:12]

    def to_results(self, spans: Iterable[Span]) -> list[dict[str, Any]]:
        """A region for each span whose label is on offer."""
        regions: dict[str, dict[str, Any]] = {}
        for span in sorted(spans, key=lambda span: (span.start, -span.end)):  # outer first, or it is drawn in pieces
            if id_ := self.region_id(span):
                label = self.tag.by_name[span.label]
                new = {"id": id_, "from_name": self.tag.indexed(label.tag), "to_name": self.tag.name}
                new |= {"type": label.kind}
                region = regions.setdefault(id_, {**new, "value": self.position(span.start, span.end)})
                written = list(label.path) if label.kind == TAXONOMY else label.written
                region["value"].setdefault(label.kind, []).append(written)
                region["score"] = min(region.get("score", math.inf), round(span.score, 4))
                if span.sources:  # the editor shows `text` for the selected region
                    names = ", ".join(span.sources)
                    region["meta"] = {"text": [f"Suggested by: {names}"], "source": names, "by": "pyramid-ner"}
        return list(regions.values())

    def written(self, span: Span) -> Region | None:
        """A span as results have it, if its label is on offer."""
        label = self.tag.by_name.get(span.label)
        where = extent(self.position(span.start, span.end))
        return (self.tag.name, *where, label.written) if label and where else None

    def is_suggestion(self, result: dict[str, Any]) -> bool:
        """Whether a region is a prediction's or was added by us, and is still as it came. Our ids tell what it was."""
        ours = map(self.region_id, self.to_spans([result])[0])
        return result.get("origin") == "prediction" or result.get("id") in ours

    def to_spans(self, results: Iterable[Any], rename: Callable[[str], str] = str) -> tuple[list[Span], Counter[str]]:
        """As `to_marked`, without the ids."""
        marked, left_out = self.to_marked(results, rename)
        return [each.span for each in marked], left_out

    def to_marked(
        self, results: Iterable[Any], rename: Callable[[str], str] = str
    ) -> tuple[list[Marked], Counter[str]]:
        """The spans on this text, read by their offsets; and those that could not be read, counted by reason."""
        marked, left_out = [], Counter[str]()
        for result in filter(self.is_marked_by, results):
            names = written_labels(result.get("value"))
            try:
                if names is None:
                    raise UnmappedError
                start, end = self.locate(result["value"])
            except UnmappedError as error:
                left_out[str(error)] += max(1, len(names or ()))
                continue
            for name in names:
                if label := self.tag.label(result.get("from_name"), name, rename):
                    marked.append(Marked(result.get("id"), Span(start, end, label.name)))
                else:
                    left_out[f"the {'task' if self.tag.is_dynamic else 'labeling config'} has no label {name!r}"] += 1
        return marked, left_out

    def is_marked_by(self, result: Any) -> bool:
        """Whether a result labels a span of this text. Most taxonomies only describe a region, or the whole task."""
        if not isinstance(result, dict) or result.get("to_name") != self.tag.name:
            return False
        kind = result.get("type")
        if kind in LABEL_KINDS:
            return all(self.tag.indexed(each.control.name) != result.get("from_name") for each in self.tag.attributes)
        return kind == TAXONOMY and self.tag.control(result.get("from_name")) is not None

    def holds_concepts(self, result: dict[str, Any]) -> bool:
        control = self.tag.concepts
        return control is not None and self.tag.indexed(control.name) == result.get("from_name")

    def chosen_by(self, result: dict[str, Any]) -> AttributeControl | None:
        """The control tag of a result, if that makes choices for this whole text."""
        whole = (each for each in self.tag.attributes if not each.is_per_region)
        return next((each for each in whole if self.tag.indexed(each.control.name) == result.get("from_name")), None)


def within_max_usages(
    objects: Sequence[TextObject], found: Sequence[Iterable[Span]], marked: Sequence[Any] = ()
) -> list[list[Span]]:
    """The likeliest spans of each text that `maxUsages` allows, in a task that has the `marked` results already."""

    def limit(shown: TextObject, span: Span) -> tuple[tuple[str, str | None], float]:
        """What the span counts towards, and the most of that. The editor counts a label's value in all texts."""
        label = shown.tag.by_name[span.label]
        key = ("region", shown.region_id(span)) if label.kind == TAXONOMY else ("label", label.value)
        return key, label.max_usages or math.inf

    used = Counter(limit(shown, span)[0] for shown in objects for span in shown.to_spans(marked)[0])
    kept: list[list[Span]] = [[] for _ in objects]
    offered = ((at, span) for at, spans in enumerate(found) for span in spans if span.label in objects[at].tag.by_name)
    for at, span in sorted(offered, key=lambda pair: -pair[1].score):
        key, most = limit(objects[at], span)
        used[key] += 1
        if used[key] <= most:
            kept[at].append(span)
    return kept
