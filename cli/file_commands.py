"""`convert`, and reading files for the other commands."""

import sys
from collections.abc import Iterable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..formats import files, jsonl
from ..formats.entries import Record, Report
from ..formats.labelstudio import write_tasks as imports
from ..model.errors import PyramidError
from ..model.text.spans import Document
from .console import tell


class Target(StrEnum):
    JSONL = "jsonl"
    LABEL_STUDIO = "label-studio"


def convert(
    paths: Annotated[list[Path], Argument(metavar="FILE...", help="Files in any format that is read, or folders.")],
    to: Annotated[Target, Option(case_sensitive=False, help="JSON Lines, or tasks for Label Studio to import.")],
) -> None:
    """Print files as JSON Lines or as Label Studio tasks."""
    report = Report()
    entries = files.read(paths, report)
    if not entries:
        raise PyramidError("; ".join([f"no text in {', '.join(map(str, paths))}", *report.warnings]))
    if to is Target.LABEL_STUDIO:
        sys.stdout.buffer.write(b"[\n" + b",\n".join(map(jsonl.encode, imports.to_tasks(entries))) + b"\n]\n")
        sys.stdout.buffer.flush()
        if config := imports.labeling_config(entries):
            tell(f"The tasks fit this labeling config: {config}")
    elif all(entry.unlabelled for entry in entries):
        for entry in entries:
            report.count(entry.place, "text", f"written without spans: {entry.unlabelled}")
        print_lines(entry.record for entry in entries)
    else:
        print_lines(entry.record for entry in files.only_labelled(entries, paths, report))
    _warn(report)


def read_documents(paths: Sequence[Path]) -> list[Document]:
    """The labelled texts."""
    report = Report()
    entries = files.only_labelled(files.read(paths, report), paths, report)
    _warn(report)
    return [entry.document for entry in entries]


def read_records(path: Path) -> list[Record]:
    """Every text, with its other keys."""
    report = Report(wants_labels=False)
    entries = files.read([path], report)
    _warn(report)
    return [entry.record for entry in entries]


def print_lines(records: Iterable[Record]) -> None:
    sys.stdout.buffer.writelines(jsonl.encode(record) + b"\n" for record in records)
    sys.stdout.buffer.flush()


def _warn(report: Report) -> None:
    for warning in report.warnings:
        tell(f"warning: {warning}")
