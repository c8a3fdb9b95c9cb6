"""Spans to Label Studio's results and back."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from typing import Any

from ...model.spans import Span
from .config import Config, Label, TextTag


def to_results(text_tag: TextTag, text: str, spans: Iterable[Span]) -> list[dict[str, Any]]:
    """One region for each span whose label the config has. A tag that allows it gets a range's labels in one region."""
    labels = {label.name: label for label in text_tag.labels}
    regions: dict[tuple[int, int, str, str], list[tuple[Label, float]]] = {}
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):  # outer first, or it is drawn in pieces
        if label := labels.get(span.label):
            key = span.start, span.end, label.tag, "" if label.multiple else label.value
            regions.setdefault(key, []).append((label, span.score))
    return [
        {
            "id": hashlib.sha256(ascii((text_tag.name, start, end, tag, value)).encode()).hexdigest()[:12],
            "from_name": tag,
            "to_name": text_tag.name,
            "type": "labels",
            "value": {
                "start": start,
                "end": end,
                "text": text[start:end],
                "labels": [label.alias or label.value for label, _ in scored],
            },
            "score": round(min(score for _, score in scored), 4),
        }
        for (start, end, tag, value), scored in regions.items()
    ]


def to_spans(text_tag: TextTag, results: Iterable[Any]) -> tuple[list[Span], Counter[str]]:
    """The spans on this text, read by their offsets, and a count by reason of those that could not be read."""
    spans = []
    left_out: Counter[str] = Counter()
    for result in results:
        if not isinstance(result, dict) or (result.get("type"), result.get("to_name")) != ("labels", text_tag.name):
            continue
        match result.get("value"):
            case {"start": int(start), "end": int(end), "labels": list(names)}:
                for name in names:
                    if label := text_tag.label(result.get("from_name"), name):
                        spans.append(Span(start, end, label.name))
                    else:
                        left_out[f"the labeling config has no label {name!r}"] += 1
            case _:
                left_out["without offsets or labels"] += 1
    return spans, left_out


def count_strays(config: Config, results: Iterable[Any]) -> int:
    """How many regions are on none of the config's texts."""
    names = [tag.name for tag in config]
    regions = (result for result in results if isinstance(result, dict) and result.get("type") == "labels")
    return sum(region.get("to_name") not in names for region in regions)
