"""DyGIE's JSON Lines: a document on each line, with its sentences' tokens, and spans and relations by token index."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import groupby

from ...model.text import Document, Span, Token
from ..entries import Entry, Record, Report
from ..jsonl import encode_lines
from .corpus import Corpus
from .fitting import count_other_keys
from .tagging import tokens_of

_DATASET = "default"  # DyGIE++ keeps each data set's labels apart, by a name that every document must have

_Sentence = tuple[Entry, Document, list[Token]]


def write(corpus: Corpus, report: Report) -> list[bytes]:
    count_other_keys(corpus.entries, ("doc", "dataset", "relations"), report)
    documents = [entry.document for entry in corpus.entries]
    sentences = list(zip(corpus.entries, documents, tokens_of(documents), strict=True))
    for entry, document, tokens in sentences:
        if not tokens:
            report.count(entry.place, "text", "left out: blank")
        elif " ".join(document.text[start:end] for start, end in tokens) != document.text:
            report.count(entry.place, "text", "written as tokens, without the original spacing")
    return [encode_lines(_documents([each for each in part if each[2]])) for part in corpus.divided(sentences)]


def _documents(sentences: Sequence[_Sentence]) -> Iterator[Record]:
    """Texts in a row with the same `doc` are one document's sentences. Any other text is a document of its own."""
    keys = (entry.record.get("doc") for entry, *_ in sentences)
    names = (f"text-{number}" if key in (None, "") else str(key) for number, key in enumerate(keys, 1))
    for name, group in groupby(sentences, lambda _: next(names)):
        own = list(group)
        dataset = str(own[0][0].record.get("dataset") or _DATASET)
        record: Record = {"doc_key": name, "dataset": dataset, "sentences": [], "ner": [], "relations": []}
        before = 0
        for _, document, tokens in own:
            ends = _ends(document.spans, tokens, before)
            record["sentences"].append([document.text[start:end] for start, end in tokens])
            record["ner"].append([[*ends[span], span.label] for span in ends])
            record["relations"].append([[*ends[r.head], *ends[r.tail], r.label] for r in document.relations])
            before += len(tokens)
        yield record


def _ends(spans: Sequence[Span], tokens: Sequence[Token], before: int) -> dict[Span, tuple[int, int]]:
    """Each span's first and last token, counted through the document."""
    starts = [token.start for token in tokens]
    return {
        span: (before + bisect_left(starts, span.start), before + bisect_left(starts, span.end) - 1) for span in spans
    }
