"""What one object tag shows in one task: its plain text, and the mapping between spans of that text and regions."""

import hashlib
import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ...model.text import Span

if TYPE_CHECKING:
    from .config import ObjectTag


@dataclass(frozen=True)
class TextObject:
    """A `<Text>`, whose content is its plain text. Another object tag is a subclass, listed in `TEXT_OBJECTS`."""

    tag: "ObjectTag"
    content: str

    @property
    def text(self) -> str:
        return self.content

    def to_results(self, spans: Iterable[Span]) -> list[dict[str, Any]]:
        """A region for each span whose label the config has. With `choice="multiple"`, a range's labels share one."""
        regions: dict[tuple[int, int, str, str], dict[str, Any]] = {}
        for span in sorted(spans, key=lambda span: (span.start, -span.end)):  # outer first, or it is drawn in pieces
            if label := self.tag.by_name.get(span.label):
                key = span.start, span.end, label.tag, "" if label.multiple else label.value
                id_ = hashlib.sha256(ascii((self.tag.name, *key)).encode()).hexdigest()[:12]
                value = {"start": span.start, "end": span.end, "text": self.text[span.start : span.end], "labels": []}
                new = {"id": id_, "from_name": label.tag, "to_name": self.tag.name, "type": "labels", "value": value}
                region = regions.setdefault(key, new)
                region["value"]["labels"].append(label.alias or label.value)
                region["score"] = min(region.get("score", math.inf), round(span.score, 4))
                if span.sources:  # the editor shows `text` for the selected region
                    names = ", ".join(span.sources)
                    region["meta"] = {"text": [f"Suggested by: {names}"], "source": names, "by": "pyramid-ner"}
        return list(regions.values())

    def written(self, span: Span) -> tuple[str, int, int, str] | None:
        """A span as results have it, if the config has its label."""
        label = self.tag.by_name.get(span.label)
        return (self.tag.name, span.start, span.end, label.alias or label.value) if label else None

    def is_suggestion(self, result: dict[str, Any]) -> bool:
        """Whether a region is a prediction's or was added by us, and is still as it came. Our ids tell what it was."""
        ours = self.to_results(self.to_spans([result])[0])
        return result.get("origin") == "prediction" or any(each["id"] == result.get("id") for each in ours)

    def to_spans(self, results: Iterable[Any], rename: Callable[[str], str] = str) -> tuple[list[Span], Counter[str]]:
        """The spans on this text, read by their offsets; and those that could not be read, counted by reason."""
        spans = []
        left_out: Counter[str] = Counter()
        for result in results:
            if not isinstance(result, dict) or (result.get("type"), result.get("to_name")) != ("labels", self.tag.name):
                continue
            match result.get("value"):
                case {"start": int(start), "end": int(end), "labels": list(names)}:
                    for name in names:
                        if label := self.tag.label(result.get("from_name"), name, rename):
                            spans.append(Span(start, end, label.name))
                        else:
                            left_out[f"the labeling config has no label {name!r}"] += 1
                case _:
                    left_out["without offsets or labels"] += 1
        return spans, left_out
