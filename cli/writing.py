"""The flags with which `convert` and `export` say what to write, and what both then print."""

from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from ..formats.entries import Entry, Record, Report
from ..formats.writers import splits
from ..formats.writers.output import Output
from ..formats.writers.registry import WRITERS
from ..model.errors import PyramidError
from .console import print_bytes, say, tell
from .file_commands import warn

Target = StrEnum("Target", list(WRITERS))  # type: ignore[misc]

TO = Option(case_sensitive=False, metavar="FORMAT", help=f"One of {', '.join(WRITERS)}.")
Out = Annotated[Path | None, Option(help="The file or folder to write.", show_default="standard output")]
Flat = Annotated[bool, Option("--flat", help="Keep only the outermost spans.")]
Split = Annotated[
    str | None, Option(metavar="80/10/10", help="Write these shares as train, dev and test, into the folder --out.")
]
GroupBy = Annotated[
    str | None, Option(metavar="KEY", help="Keep the texts that have the same value for this key in one part.")
]


def output_of(to: str, out: Path | None, flat: bool, split: str | None, group_by: str | None) -> Output:
    if group_by is not None and split is None:
        raise PyramidError("--group-by keeps texts in one part of a split: give --split too, such as 80/10/10")
    return Output(str(to), out, flat, None if split is None else splits.Shares.parse(split))


def write(
    output: Output,
    entries: Sequence[Entry],
    report: Report,
    group_by: str | None,
    records: Sequence[Record],
    is_test: Callable[[str], bool] | None = None,
    sources: Iterable[Path] = (),
) -> None:
    """`records` has, for each entry, the keys that it may be grouped by."""
    groups = [] if group_by is None else splits.groups_by(group_by, records)
    parts = splits.split(entries, output.shares, report, groups, is_test) if output.shares else []
    written = output.write(entries, report, parts, sources)
    for path, texts, content in written:
        if path:
            say(f"Saved {texts} text{'s' * (texts != 1)} in {path}.")
        elif isinstance(content, bytes):
            print_bytes(content)
    warn(report)
    for path, texts, _ in written:
        if path and not texts and output.shares and getattr(output.shares, path.stem):
            tell(f"warning: {path} is empty: there are too few {'groups' if groups else 'texts'} for its share")
