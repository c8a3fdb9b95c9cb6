"""Hugging Face's token format: `tokens` and `ner_tags`, with `ner_tags_2` and so on for the inner nesting levels."""

from collections.abc import Sequence
from io import BytesIO

from ...model.errors import needing
from ...model.text import well_formed
from ..entries import Entry, Record, Report
from ..jsonl import encode_lines
from .corpus import Corpus
from .fitting import count_other_keys
from .tagging import tagged


def write(corpus: Corpus, report: Report) -> list[bytes]:
    keys, documents = _columns(corpus.entries), [entry.document for entry in corpus.entries]
    count_other_keys(corpus.entries, keys, report)
    rows = []
    for entry, (words, levels) in zip(corpus.entries, tagged(documents, {}), strict=True):
        tags = {"ner_tags" + f"_{level}" * (level > 1): row for level, row in enumerate(levels, 1)}
        rows.append({key: entry.record[key] for key in keys} | {"tokens": words} | tags)
    if corpus.suffix != ".parquet":
        return [encode_lines(part) for part in corpus.divided(rows)]
    labels = sorted({span.label for document in documents for span in document.spans})
    return [_parquet(part, labels) for part in corpus.divided(rows)]


def _columns(entries: Sequence[Entry]) -> list[str]:
    """The keys that can be a column of a table: those with the same plain type in every record, such as `text`."""
    records = [entry.record for entry in entries]
    types = {key: {_type(record.get(key)) for record in records} for key in records[0]}
    plain = (key for key, found in types.items() if found in ({str}, {int}, {float}, {bool}))
    return [key for key in plain if key != "tokens" and not key.startswith("ner_tags")]


def _type(value: object) -> type:
    """A table cannot hold every number, nor half a character."""
    too_large = isinstance(value, int) and abs(value) >= 2**63
    return object if too_large or (isinstance(value, str) and value != well_formed(value)) else type(value)


def _parquet(rows: list[Record], labels: Sequence[str]) -> bytes:
    """Tags are numbers here, and the file holds their names."""
    with needing("datasets"):
        import datasets

    tags = datasets.Sequence(datasets.ClassLabel(names=["O", *(f"{at}-{label}" for label in labels for at in "BI")]))
    features = datasets.Dataset.from_list(rows).features
    features |= {key: tags for key in features if key.startswith("ner_tags")}
    datasets.Dataset.from_list(rows, features).to_parquet(file := BytesIO())
    return file.getvalue()
