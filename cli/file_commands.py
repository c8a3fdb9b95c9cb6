"""`convert`, and reading files for the other commands."""

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..formats import files
from ..formats.entries import Entry, Record, Report
from ..formats.hints import NO_HINTS, Hints
from ..formats.registry import FORMATS
from ..model.errors import PyramidError
from ..model.text import Document
from . import options
from .console import print_bytes, tell

_WRITERS = {each.name: each.write for each in FORMATS if each.write}
Target = StrEnum("Target", list(_WRITERS))  # type: ignore[misc]


def convert(
    paths: Annotated[list[Path], Argument(metavar="FILE...", help="Files in any format that is read, or folders.")],
    to: Annotated[Target, Option(case_sensitive=False, help="JSON Lines, or tasks for Label Studio to import.")],
    format_: options.Format = None,
    text_field: options.TextField = None,
    columns: options.Columns = None,
) -> None:
    """Print files as JSON Lines or as Label Studio tasks."""
    report = Report()
    entries = files.read(paths, report, Hints(format_, text_field, columns))
    if not entries:
        raise PyramidError("; ".join([f"no text in {', '.join(map(str, paths))}", *report.warnings]))
    print_bytes(_WRITERS[to](entries, report))
    _warn(report)


def read_documents(paths: Sequence[Path], hints: Hints = NO_HINTS) -> list[Document]:
    """The labelled texts."""
    return [entry.document for entry in read_labelled(paths, Report(), hints)]


def read_labelled(paths: Sequence[Path], report: Report, hints: Hints = NO_HINTS) -> list[Entry]:
    entries = files.only_labelled(files.read(paths, report, hints), paths, report)
    _warn(report)
    return entries


def read_records(path: Path, hints: Hints = NO_HINTS) -> list[Record]:
    """Every text, with its other keys."""
    report = Report(wants_labels=False)
    entries = files.read([path], report, hints)
    _warn(report)
    return [entry.record for entry in entries]


def _warn(report: Report) -> None:
    for line in (*report.advice, *(f"warning: {warning}" for warning in report.warnings)):
        tell(line)
