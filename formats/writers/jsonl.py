"""Our JSON Lines."""

from collections.abc import Sequence

from ..entries import Entry, Report
from ..jsonl import encode_lines


def write(entries: Sequence[Entry], report: Report) -> bytes:
    """The labelled texts; or all of them, if none is labelled."""
    labelled = [entry for entry in entries if not entry.unlabelled]
    fate = "left out" if labelled else "written without spans"
    for entry in entries:
        if entry.unlabelled:
            report.count(entry.place, "text", f"{fate}: {entry.unlabelled}")
    return encode_lines(entry.record for entry in labelled or entries)
