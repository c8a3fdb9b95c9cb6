"""What was found in a text, in the shape of JSON Lines."""

from collections import defaultdict
from typing import Any

from .spans import Document, Span


def as_fields(document: Document, scored: bool = False) -> dict[str, Any]:
    """Its `spans`, each with any `attributes` and `concept`; any `relations`, by the spans' indexes; any `choices`."""

    def score(value: float) -> dict[str, float]:
        return {"score": round(value, 4)} if scored else {}

    values: dict[Span, dict[str, list[str]]] = defaultdict(dict)
    for each in document.attributes:
        values[each.span].setdefault(each.name, []).append(each.value)
    concepts = {each.span: each.concept for each in document.links}
    spans = [
        {"start": span.start, "end": span.end, "label": span.label, **score(span.score)}
        | ({"attributes": values[span]} if span in values else {})
        | ({"concept": concepts[span]} if span in concepts else {})
        for span in document.spans
    ]
    index = {span: at for at, span in reversed([*enumerate(document.spans)])}
    relations = [
        {"head": index[each.head], "tail": index[each.tail], "label": each.label, **score(each.score)}
        for each in document.relations
        if each.head in index and each.tail in index
    ]
    choices: dict[str, list[str]] = {}
    for choice in document.choices:
        choices.setdefault(choice.name, []).append(choice.value)
    return {"spans": spans} | {key: each for key, each in (("relations", relations), ("choices", choices)) if each}
