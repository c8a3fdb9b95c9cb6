"""Plain text: each line that is not blank is a text without labels."""

from .entries import Entry, Report
from .input_file import InputFile


def read(file: InputFile, report: Report) -> list[Entry]:
    return [Entry(place, {"text": line}, "plain text") for place, line in file.lines if line.strip()]
