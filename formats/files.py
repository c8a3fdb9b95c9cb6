"""Reading whatever files and folders a user names, each in the format that its content shows."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

from ..model.errors import PyramidError
from . import brat, conll, jsonl, table, token_json
from .entries import Entry, Place, Records, Report
from .input_file import JSON_SUFFIXES, Source
from .labelstudio import read_spans as label_studio
from .labelstudio import read_tasks as exports

# Cloud storage names its files by number alone.
_SUFFIXES_IN_A_FOLDER = {"", ".ann", ".txt", *JSON_SUFFIXES, *table.SUFFIXES, *conll.SUFFIXES}


def read(paths: Sequence[Path], report: Report) -> list[Entry]:
    """Every text, labelled or not."""
    entries: list[Entry] = []
    sources = map(Source, _files(paths, report))
    for stored, group in groupby(
        sources, key=lambda each: bool(each.records) and exports.is_stored(each.records[0][1])
    ):
        if stored:  # a task's annotations are spread over files
            records = [record for source in group for record in source.records]
            entries += label_studio.read(exports.from_storage(records, report), report)
            continue
        for source in group:
            found = list(_read_file(source, report))
            if not found:
                report.count(Place(source.path), "file", "left out: empty")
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
    """A brat text is stood for by its .ann file."""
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


def _read_file(source: Source, report: Report) -> Iterable[Entry]:
    if source.suffix == ".ann":
        return [brat.read(source, report)]
    if source.records or source.suffix in JSON_SUFFIXES or not source.text.strip():
        return _read_records(source.records, report)
    if conll.recognises(source):
        return conll.read(source, report)
    if table.recognises(source):
        return _read_records(list(table.read(source)), report)
    return _read_lines(source)


def _read_records(records: Records, report: Report) -> Iterable[Entry]:
    """Our own lines may carry any other key, so they are told first."""
    first = records[0][1] if records else {}
    if "text" in first and "spans" in first and not exports.is_region_list(first["spans"]):
        return jsonl.read(records, report)
    if "data" in first and "text" not in first and "annotation_id" not in first:
        return label_studio.read(exports.from_json(records, report), report)
    if "tokens" in first and ("entities" in first or "text" not in first):
        return token_json.read_pyramid(records)
    if "sentences" in first and ("ner" in first or "text" not in first):
        return token_json.read_dygie(records)
    if "annotation_id" in first or any(exports.is_region_list(value) for _, row in records for value in row.values()):
        return label_studio.read(exports.from_rows(records, report), report)
    return jsonl.read(records, report)


def _read_lines(source: Source) -> Iterator[Entry]:
    return (Entry(place, {"text": line}, "plain text") for place, line in source.lines if line.strip())
