"""Plain text: each line that is not blank is a text without labels."""

from .entries import Entry, Place, Report
from .input_file import InputFile
from .stray_labels import check_lines
from .token_rows import SAMPLE_LINES


def read(file: InputFile, report: Report) -> list[Entry]:
    entries = [Entry(place, {"text": line}, "plain text") for place, line in file.lines if line.strip()]
    if report.wants_labels and file.hints.format is None:
        check_lines(Place(file.path), [entry.record["text"].strip()[:2000] for entry in entries[:SAMPLE_LINES]])
    return entries
