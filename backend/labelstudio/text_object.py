"""What one object tag shows in one task: its plain text, and the mapping between spans of that text and regions."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ...model.text.spans import Span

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
        labels = {label.name: label for label in self.tag.labels}
        grouped: dict[tuple[int, int, str, str], list[tuple[str, float]]] = {}
        for span in sorted(spans, key=lambda span: (span.start, -span.end)):  # outer first, or it is drawn in pieces
            if label := labels.get(span.label):
                key = span.start, span.end, label.tag, "" if label.multiple else label.value
                grouped.setdefault(key, []).append((label.alias or label.value, span.score))
        return [
            {
                "id": hashlib.sha256(ascii((self.tag.name, start, end, tag, value)).encode()).hexdigest()[:12],
                "from_name": tag,
                "to_name": self.tag.name,
                "type": "labels",
                "value": {
                    "start": start,
                    "end": end,
                    "text": self.text[start:end],
                    "labels": [written for written, _ in scored],
                },
                "score": round(min(score for _, score in scored), 4),
            }
            for (start, end, tag, value), scored in grouped.items()
        ]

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
