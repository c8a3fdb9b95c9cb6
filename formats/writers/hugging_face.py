"""Hugging Face's token format: `tokens` and `ner_tags`, with `ner_tags_2` and so on for the inner nesting levels."""

from collections.abc import Iterable, Iterator
from functools import partial
from tempfile import TemporaryFile
from typing import Any

from ...model.batches import batches
from ...model.errors import needing
from ...model.text import well_formed
from ..entries import LABELLED_BY, Entry, Record, Report
from ..jsonl import encoded
from .corpus import Corpus
from .fitting import count_other_keys, label_uses
from .tagging import Tagging

_VALUES = {str: "string", int: "int64", float: "float64", bool: "bool"}
_TOKENS_IN_A_ROW_GROUP = 50_000
_PIECE_BYTES = 2**20


def write(corpus: Corpus, report: Report) -> list[Iterator[bytes]]:
    columns, tagging = _columns(corpus.entries), Tagging.of(corpus.entries)
    tag_keys = ["ner_tags", *(f"ner_tags_{level}" for level in range(2, tagging.depth + 1))]
    count_other_keys(corpus.entries, columns, report)

    def row(entry: Entry) -> Record:
        words, levels = tagging.tagged(entry.document)
        cells = {key: entry.record.get(key, "") for key in columns}
        return cells | {"tokens": words} | dict(zip(tag_keys, levels, strict=True))

    if corpus.suffix != ".parquet":
        return [encoded(map(row, part)) for part in corpus.parts()]
    features = _features(columns, tag_keys, sorted({label for *_, label in label_uses(corpus.entries)}))
    return [_parquet(map(row, part), features) for part in corpus.parts()]


def _columns(entries: Iterable[Entry]) -> dict[str, type]:
    """The keys that can be a column of a table: those with the same plain type in every record, such as `text`.

    A model's texts stay marked even if the others lack the key.
    """
    same, marks = None, dict[str, type]()
    for entry in entries:
        types = {key: _type(value) for key, value in entry.record.items()}
        same = types if same is None else {key: kind for key, kind in same.items() if types.get(key) is kind}
        marks |= {LABELLED_BY: str} if entry.by_model else {}
    plain = ((key, kind) for key, kind in (same or {}).items() if kind in _VALUES)
    return {key: kind for key, kind in plain if key != "tokens" and not key.startswith("ner_tags")} | marks


def _type(value: object) -> type:
    """A table cannot hold every number, nor half a character."""
    too_large = isinstance(value, int) and abs(value) >= 2**63
    return object if too_large or (isinstance(value, str) and value != well_formed(value)) else type(value)


def _features(columns: dict[str, type], tag_keys: list[str], labels: list[str]) -> Any:
    """In Parquet, tags are numbers, and the file holds their names."""
    with needing("datasets"):
        import datasets

    tags = datasets.Sequence(datasets.ClassLabel(names=["O", *(f"{at}-{label}" for label in labels for at in "BI")]))
    plain = {key: datasets.Value(_VALUES[kind]) for key, kind in columns.items()}
    words = {"tokens": datasets.Sequence(datasets.Value("string"))}
    return datasets.Features(plain | words | dict.fromkeys(tag_keys, tags))


def _parquet(rows: Iterable[Record], features: Any) -> Iterator[bytes]:
    from pyarrow import Table, parquet

    with TemporaryFile() as file:
        with parquet.ParquetWriter(file, schema := features.arrow_schema) as writer:
            for group in batches(rows, lambda row: 1 + len(row["tokens"]), _TOKENS_IN_A_ROW_GROUP):
                writer.write_table(Table.from_pylist([*map(features.encode_example, group)], schema))
        file.seek(0)
        yield from iter(partial(file.read, _PIECE_BYTES), b"")
