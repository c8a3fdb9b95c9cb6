"""`convert`: files in one format, written in another."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..formats import files
from ..formats.entries import Report
from ..formats.hints import Hints
from ..formats.writers.registry import WRITERS
from ..model.errors import PyramidError
from . import options
from .console import print_bytes
from .file_commands import warn

Target = StrEnum("Target", list(WRITERS))  # type: ignore[misc]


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
    print_bytes(WRITERS[to](entries, report))
    warn(report)
