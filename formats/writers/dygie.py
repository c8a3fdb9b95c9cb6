"""DyGIE's JSON Lines: a document on each line, with its sentences' tokens, and spans and relations by token index."""

from collections.abc import Iterable, Iterator
from itertools import count, groupby

from ...model.text import Document, Token
from ..entries import Entry, Record, Report
from ..jsonl import encoded
from .corpus import Corpus
from .fitting import count_other_keys
from .tagging import Tagging, count_respaced, token_ends

_DATASET = "default"  # DyGIE++ keeps each data set's labels apart, by a name that every document must have

_Sentence = tuple[Entry, Document, list[Token]]


def write(corpus: Corpus, report: Report) -> list[Iterator[bytes]]:
    count_other_keys(corpus.entries, ("doc", "dataset", "relations"), report)
    tagging = Tagging.of(corpus.entries)
    return [encoded(_documents(_sentences(part, tagging, report))) for part in corpus.parts()]


def _sentences(entries: Iterable[Entry], tagging: Tagging, report: Report) -> Iterator[_Sentence]:
    for entry in entries:
        tokens = tagging.tokens(document := entry.document)
        count_respaced(entry, [document.text[start:end] for start, end in tokens], report)
        if tokens:
            yield entry, document, tokens


def _documents(sentences: Iterable[_Sentence]) -> Iterator[Record]:
    """Texts in a row with the same `doc` are one document's sentences. Any other text is a document of its own."""
    numbers = count(1)

    def name_of(sentence: _Sentence) -> str:
        key, number = sentence[0].record.get("doc"), next(numbers)
        return f"text-{number}" if key in (None, "") else str(key)

    for name, group in groupby(sentences, name_of):
        own = list(group)
        dataset = str(own[0][0].record.get("dataset") or _DATASET)
        record: Record = {"doc_key": name, "dataset": dataset, "sentences": [], "ner": [], "relations": []}
        before = 0
        for _, document, tokens in own:
            ends = token_ends(document.spans, tokens, before)
            record["sentences"].append([document.text[start:end] for start, end in tokens])
            record["ner"].append([[*ends[span], span.label] for span in ends])
            record["relations"].append([[*ends[r.head], *ends[r.tail], r.label] for r in document.relations])
            before += len(tokens)
        yield record
