"""Our JSON Lines, which hold every key."""

from ..entries import Report
from ..jsonl import encode_lines
from .corpus import Corpus


def write(corpus: Corpus, report: Report) -> list[bytes]:
    return [encode_lines(entry.record for entry in part) for part in corpus.divided(corpus.entries)]
