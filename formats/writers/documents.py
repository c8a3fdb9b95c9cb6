"""`pyramid_ner.formats.write`: the writers, for a program that has documents."""

import warnings
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from ...model.text import Document
from ..entries import Entry, Place, Report
from .output import Output


def write(documents: Iterable[Document], path: str | PathLike[str], format: str, *, flat: bool = False) -> None:
    """Write documents in a format of `--to`, such as `jsonl`, `spacy` or `brat` (a folder).

    `flat` keeps only the outermost spans. Whatever the format cannot hold is counted in a `UserWarning`.
    """
    output, report = Output(format.lower(), Path(path), flat), Report()
    output.write([_entry(Place(Path("documents"), item=n), each) for n, each in enumerate(documents, 1)], report)
    for warning in report.warnings:
        warnings.warn(warning, stacklevel=2)


def _entry(place: Place, document: Document) -> Entry:
    for span in document.spans:
        if not 0 <= span.start <= span.end <= len(document.text):
            raise place.error(
                f"span {span.start}-{span.end} does not lie in the text ({len(document.text)} characters)"
            )
        if not span.label:
            raise place.error(f"span {span.start}-{span.end} has no label")
    for detail in document.details:
        if not set(detail.spans) <= set(document.spans):
            raise place.error(f"the {detail.kind} is on a span that the document lacks")
    if len({each.span for each in document.links}) < len(set(document.links)):
        raise place.error("a span has more than one concept")
    return Entry.of_document(place, document, {}, scored=any(span.score != 1 for span in document.spans))
