"""Our JSON Lines, which hold every key."""

from collections.abc import Sequence
from contextlib import suppress

from ...model.errors import PyramidError
from ..entries import Entry, Record, Report
from ..jsonl import encode_lines, marked_in
from ..offsets import OURS, counting_of
from .corpus import Corpus
from .fitting import spans_of


def write(corpus: Corpus, report: Report) -> list[bytes]:
    parts = corpus.divided(corpus.entries)
    return [
        encode_lines(map(_quoted, part) if _needs_quotes(part) else (each.record for each in part)) for part in parts
    ]


def _needs_quotes(entries: Sequence[Entry]) -> bool:
    """Whether so many spans cut words that their offsets alone would be taken for another tool's count."""
    with suppress(PyramidError):
        return counting_of([marked_in(entry) for entry in entries if not entry.unlabelled], is_ours=True) != OURS
    return True


def _quoted(entry: Entry) -> Record:
    text = entry.record["text"]
    spans = [span | {"text": text[span["start"] : span["end"]]} for span in spans_of(entry)]
    return entry.record | {"spans": spans} if spans else entry.record
