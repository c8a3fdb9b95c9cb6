"""Reading whatever files and folders a user names, each in the format that its content shows."""

import os
import warnings
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from ..model.errors import PyramidError
from ..model.text import Document
from .entries import MODEL, PEOPLE, Entry, Place, Report
from .folders import annotations_beside, files_in, is_by_model
from .hints import NO_HINTS, Hints
from .input_file import InputFile
from .joining import joined
from .registry import format_of

_NEVER_LABELLED = {"plain text", "no `spans`", "not annotated"}


def read(paths: Sequence[Path], report: Report, hints: Hints = NO_HINTS) -> list[Entry]:
    """Every text, labelled or not."""
    by_file: list[list[Entry]] = []
    opened = (InputFile(path, hints) for path in listed(paths, report, hints))
    for format_, group in groupby(opened, key=lambda file: format_of(file, report)):
        files = list(group)
        if format_.spans_files:
            files[0].records = [record for file in files for record in file.records]
        for file in files[:1] if format_.spans_files else files:
            if not (found := list(format_.read(file, report))):
                report.count(Place(file.path), "file", "left out: empty")
            if format_.name == "label-studio":  # an annotation is a person's, whatever its task's data still says
                found = [entry.marked(PEOPLE) if entry.by_model else entry for entry in found]
            elif is_by_model(file.path):
                found = [entry if entry.unlabelled else entry.marked(MODEL) for entry in found]
            by_file.append(found)
    return joined(by_file) if report.wants_labels else [entry for own in by_file for entry in own]


def read_documents(
    path: str | os.PathLike[str], format: str | None = None, text_field: str | None = None, columns: str | None = None
) -> list[Document]:
    """The labelled texts of a file or a folder; or, if it has no labels, all its texts.

    Of a folder with several splits, `train` is read. The other arguments are those of `--format`, `--text-field` and
    `--columns`. What is left out is told by `warnings.warn`, and a file that cannot be used raises `PyramidError`.
    """
    report, paths = Report(wants_split="train"), [Path(path)]
    entries = read(paths, report, Hints(format, text_field, columns))
    if not entries or any(entry.unlabelled not in _NEVER_LABELLED for entry in entries):
        entries = only_labelled(entries, paths, report)
    for warning in report.warnings:
        warnings.warn(warning, stacklevel=2)
    return [entry.document for entry in entries]


def only_labelled(entries: Sequence[Entry], paths: Sequence[Path], report: Report) -> list[Entry]:
    for entry in entries:
        if entry.unlabelled:
            report.count(entry.place, "text", f"left out: {entry.unlabelled}")
    if labelled := [entry for entry in entries if not entry.unlabelled]:
        return labelled
    raise PyramidError("; ".join([f"no labelled text in {', '.join(map(str, paths))}", *report.warnings]))


def listed(paths: Sequence[Path], report: Report, hints: Hints) -> list[Path]:
    """The files named, and those in the folders named. A brat text is replaced by its .ann file."""
    files = [file for path in paths for file in (files_in(path, report) if path.is_dir() else [path])]
    if hints.format not in (None, "brat"):
        return files
    named = set(files)
    standing = [(file, annotations_beside(file)) for file in files]
    return [annotations or file for file, annotations in standing if annotations not in named]
