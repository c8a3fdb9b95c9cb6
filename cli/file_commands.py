"""Reading files for the commands."""

from collections.abc import Sequence
from pathlib import Path

from ..formats import files
from ..formats.entries import Entry, Record, Report
from ..model.text import Document
from .console import tell


def read_documents(paths: Sequence[Path]) -> list[Document]:
    """The labelled texts."""
    return [entry.document for entry in read_labelled(paths, Report())]


def read_labelled(paths: Sequence[Path], report: Report) -> list[Entry]:
    entries = files.only_labelled(files.read(paths, report), paths, report)
    warn(report)
    return entries


def read_records(path: Path) -> list[Record]:
    """Every text, with its other keys."""
    report = Report(wants_labels=False)
    entries = files.read([path], report)
    warn(report)
    return [entry.record for entry in entries]


def warn(report: Report) -> None:
    for line in (*report.advice, *(f"warning: {warning}" for warning in report.warnings)):
        tell(line)
