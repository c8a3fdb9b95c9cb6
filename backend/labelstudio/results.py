"""Spans to Label Studio's results and back."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from ...model.text.spans import Span
from .config import Config, Label, TextTag

Region = tuple[str, int, int, str]
"""A Text tag's name, a start, an end and a label."""


def to_results(text_tag: TextTag, text: str, spans: Iterable[Span]) -> list[dict[str, Any]]:
    """One region for each span whose label the config has. A tag that allows it gets a range's labels in one region."""
    labels = {label.name: label for label in text_tag.labels}
    grouped: dict[tuple[int, int, str, str], list[tuple[Label, float]]] = {}
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):  # outer first, or it is drawn in pieces
        if label := labels.get(span.label):
            key = span.start, span.end, label.tag, "" if label.multiple else label.value
            grouped.setdefault(key, []).append((label, span.score))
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
        for (start, end, tag, value), scored in grouped.items()
    ]


def to_spans(
    text_tag: TextTag, results: Iterable[Any], rename: Callable[[str], str] = str
) -> tuple[list[Span], Counter[str]]:
    """The spans on this text, read by their offsets, and a count by reason of those that could not be read."""
    spans = []
    left_out: Counter[str] = Counter()
    for result in results:
        if not isinstance(result, dict) or (result.get("type"), result.get("to_name")) != ("labels", text_tag.name):
            continue
        match result.get("value"):
            case {"start": int(start), "end": int(end), "labels": list(names)}:
                for name in names:
                    if label := text_tag.label(result.get("from_name"), name, rename):
                        spans.append(Span(start, end, label.name))
                    else:
                        left_out[f"the labeling config has no label {name!r}"] += 1
            case _:
                left_out["without offsets or labels"] += 1
    return spans, left_out


def regions(results: Iterable[Any]) -> list[Region]:
    """Each label of each region as it is written, whatever the config."""
    found = []
    for result in results:
        match result:
            case {"to_name": str(text), "value": {"start": int(start), "end": int(end), "labels": list(names)}}:
                found += [(text, start, end, name) for name in names if isinstance(name, str)]
    return found


def count_strays(config: Config, results: Iterable[Any]) -> int:
    """How many regions are on none of the config's texts."""
    names = [tag.name for tag in config]
    labelled = (result for result in results if isinstance(result, dict) and result.get("type") == "labels")
    return sum(region.get("to_name") not in names for region in labelled)
