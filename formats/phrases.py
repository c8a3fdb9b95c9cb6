"""A list of known phrases: a phrase, a tab and a label on each line."""

import re
from pathlib import Path

from .input_file import InputFile


def read_phrases(path: Path) -> dict[str, list[str]]:
    phrases: dict[str, list[str]] = {}
    for place, line in InputFile(path).lines:
        fields = [_unquoted(field.strip()) for field in line.split("\t") if field.strip()]
        if len(fields) == 2 and all(fields):
            phrases.setdefault(fields[0], []).append(fields[1])
        elif any(fields):
            raise place.error("write a phrase, a tab and a label")
    return phrases


def _unquoted(field: str) -> str:
    """Spreadsheets quote a cell that holds a comma or a quote."""
    return field[1:-1].replace('""', '"') if re.fullmatch(r'"([^"]|"")*"', field) else field
