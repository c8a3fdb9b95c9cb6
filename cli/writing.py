"""The flags with which `convert` and `export` say what to write, and what both then print."""

import sys
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from ..formats.entries import Report
from ..formats.writers.output import Output, Written
from ..formats.writers.registry import WRITERS
from ..formats.writers.splits import Shares
from .console import say, tell
from .file_commands import warn

Target = StrEnum("Target", list(WRITERS))  # type: ignore[misc]

TO = Option(case_sensitive=False, metavar="FORMAT", help=f"The format to write: {', '.join(WRITERS)}.")
Out = Annotated[Path | None, Option(help="The file or folder to write.", show_default="standard output")]
Flat = Annotated[bool, Option("--flat", help="Keep only the outermost spans.")]
Split = Annotated[
    str | None, Option(metavar="80/10/10", help="Write these shares as train, dev and test, into the folder --out.")
]
GroupBy = Annotated[
    str | None,
    Option(metavar="KEY", help="With --split, keep texts that have the same value for this key in one part."),
]


def output_of(to: str, out: Path | None, flat: bool, split: str | None, group_by: str | None) -> Output:
    return Output(str(to), out, flat, None if split is None else Shares.parse(split), group_by, sys.stdout.buffer.write)


def tell_of(output: Output, written: Sequence[Written], report: Report) -> None:
    sys.stdout.flush()
    for path, _, texts, by_model in written:
        if path:
            whose = f", {'all' if by_model == texts else by_model} labelled by the model" if by_model else ""
            say(f"Saved {texts} text{'s' * (texts != 1)} in {path}{whose}.")
    warn(report)
    for path, part, texts, _ in written:
        if part and not texts:
            tell(
                f"warning: {path} is empty: there are too few {'groups' if output.group_by else 'texts'} for its share"
            )
