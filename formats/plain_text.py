"""Plain text: each line that is not blank is a text without labels."""

import re
from collections import Counter

from .entries import Entry, Place, Report
from .input_file import InputFile
from .token_rows import SAMPLE_LINES

_has_markup = re.compile(
    r"\S[/|][BI]-\w|\S[/|]O\s+\S+[/|]O\b|<(ENAMEX|START:|cons )|<([A-Z_]{3,})>.{1,200}</\2>|\[[^\[\]]+\]\([A-Za-z_]+\)"
).search
_is_a_code = re.compile(r"[A-Z\d][A-Z\d_-]*|[(\w]*\*\)*|[_-]").fullmatch


def read(file: InputFile, report: Report) -> list[Entry]:
    entries = [Entry(place, {"text": line}, "plain text") for place, line in file.lines if line.strip()]
    if report.wants_labels and file.hints.format is None:
        _refuse_labels(Place(file.path), [entry.record["text"][:10_000] for entry in entries[:SAMPLE_LINES]])
    return entries


def _refuse_labels(place: Place, lines: list[str]) -> None:
    """Labels in a form that is not read must not pass for words."""
    cure = "if it is plain text, say --format text"
    if 5 * sum(bool(_has_markup(line)) for line in lines) > len(lines):
        raise place.error(f"it seems to have labels inside its lines, which are not read; {cure}")
    rows = [line.split("\t") if "\t" in line else line.split() for line in lines]
    shapes = Counter(len(cells) for cells in rows if len(cells) > 1 and len(cells[-1].split()) == 1)
    endings = [cells[-1] for cells in rows if _is_a_code(cells[-1].strip())]
    if len(lines) > 2 and min(max(shapes.values(), default=0), len(endings)) > 0.8 * len(lines) > len(set(endings)):
        raise place.error(
            f"it seems to have columns, but none has tags such as O and B-PER; name them with --columns, or, {cure}"
        )
