"""Our JSON Lines, which hold every key."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from ...model.errors import PyramidError
from ..entries import Entry, Record, Report
from ..jsonl import encoded, marked_in
from ..offsets import OURS, counting_of
from .corpus import Corpus
from .fitting import spans_of
from .spool import Spool


def write(corpus: Corpus, report: Report) -> list[Iterator[bytes]]:
    parts = zip(corpus.parts(), map(_needs_quotes, corpus.parts()), strict=True)
    return [encoded(map(_quoted, part) if quotes else (each.record for each in part)) for part, quotes in parts]


def _needs_quotes(entries: Iterable[Entry]) -> bool:
    """Whether so many spans cut words that their offsets alone would be taken for another tool's count."""
    with suppress(PyramidError), Spool(marked_in(entry) for entry in entries if spans_of(entry)) as marked:
        return counting_of(marked, is_ours=True) != OURS
    return True


def _quoted(entry: Entry) -> Record:
    text = entry.record["text"]
    spans = [span | {"text": text[span["start"] : span["end"]]} for span in spans_of(entry)]
    return entry.record | {"spans": spans} if spans else entry.record
