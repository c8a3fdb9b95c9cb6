"""`convert`: files in one format, written in another."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from ..formats import files
from ..formats.entries import Report
from ..formats.hints import Hints
from ..model.errors import PyramidError
from . import options, writing


def convert(
    paths: Annotated[list[Path], Argument(metavar="FILE...", help="The files to convert, or folders of them.")],
    to: Annotated[writing.Target, writing.TO],
    out: writing.Out = None,
    flat: writing.Flat = False,
    split: writing.Split = None,
    group_by: writing.GroupBy = None,
    format_: options.Format = None,
    text_field: options.TextField = None,
    columns: options.Columns = None,
) -> None:
    """Write files in another format, whole or split into train, dev and test."""
    output, report = writing.output_of(to, out, flat, split, group_by), Report()
    entries = files.read(paths, report, Hints(format_, text_field, columns))
    if not entries:
        raise PyramidError("; ".join([f"no text in {', '.join(map(str, paths))}", *report.warnings]))
    sources = {*paths, *(entry.place.path for entry in entries)}
    sources |= {path.with_suffix(".txt") for path in sources if path.suffix == ".ann"}
    writing.tell_of(output, output.write(entries, report, sources=sources), report)
