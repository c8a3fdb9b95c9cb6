"""A list of known phrases: a phrase, a tab and a label on each line."""

from pathlib import Path

from .source import Source


def read_phrases(path: Path) -> dict[str, list[str]]:
    phrases: dict[str, list[str]] = {}
    for place, line in Source(path).lines:
        fields = [field.strip() for field in line.strip().split("\t")]
        if len(fields) == 2 and all(fields):
            phrases.setdefault(fields[0], []).append(fields[1])
        elif any(fields):
            raise place.error("write a phrase, a tab and a label")
    return phrases
