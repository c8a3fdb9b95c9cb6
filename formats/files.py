"""Reading whatever files and folders a user names, each in the format that its content shows."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from ..model.errors import PyramidError
from . import conll, table
from .entries import Entry, Place, Report
from .hints import NO_HINTS, Hints
from .input_file import JSON_SUFFIXES, InputFile
from .registry import FORMATS, Format

# Cloud storage names its files by number alone.
_SUFFIXES_IN_A_FOLDER = {"", ".ann", ".txt", *JSON_SUFFIXES, *table.SUFFIXES, *conll.SUFFIXES}


def read(paths: Sequence[Path], report: Report, hints: Hints = NO_HINTS) -> list[Entry]:
    """Every text, labelled or not."""
    entries: list[Entry] = []
    for format_, group in groupby((InputFile(path, hints) for path in _files(paths, report)), key=_format_of):
        files = list(group)
        if format_.spans_files:
            files[0].records = [record for file in files for record in file.records]
        for file in files[:1] if format_.spans_files else files:
            if not (found := list(format_.read(file, report))):
                report.count(Place(file.path), "file", "left out: empty")
            entries += found
    return entries


def only_labelled(entries: Sequence[Entry], paths: Sequence[Path], report: Report) -> list[Entry]:
    for entry in entries:
        if entry.unlabelled:
            report.count(entry.place, "text", f"left out: {entry.unlabelled}")
    if labelled := [entry for entry in entries if not entry.unlabelled]:
        return labelled
    raise PyramidError("; ".join([f"no labelled text in {', '.join(map(str, paths))}", *report.warnings]))


def _files(paths: Sequence[Path], report: Report) -> list[Path]:
    """The files named, and those in the folders named. A brat text is replaced by its .ann file."""
    files = []
    for path in paths:
        if not path.is_dir():
            files.append(path)
            continue
        for child in sorted(path.glob("[!.]*")):
            if child.is_file() and child.suffix.lower() in _SUFFIXES_IN_A_FOLDER:
                files.append(child)
            else:
                report.count(Place(child), "folder" if child.is_dir() else "file", "left out: read only if named")
    named = set(files)
    standing = [(file, _annotations_beside(file)) for file in files]
    return [annotations or file for file, annotations in standing if annotations not in named]


def _annotations_beside(file: Path) -> Path | None:
    suffix = {".txt": ".ann", ".TXT": ".ANN"}.get(file.suffix)
    return file.with_suffix(suffix) if suffix and file.with_suffix(suffix).is_file() else None


def _format_of(file: InputFile) -> Format:
    return next(each for each in FORMATS if each.recognises(file))
