"""Hugging Face data sets as Parquet, or as the Arrow files of `save_to_disk`, read by the `datasets` library."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..model.errors import first_line, needing
from .entries import Place, Record

SUFFIXES = {".parquet", ".arrow"}

_PARQUET, _ARROW_STREAM = b"PAR1", b"\xff\xff\xff\xff"


def recognises(path: Path, content: bytes) -> bool:
    is_parquet = content.startswith(_PARQUET) and content.endswith(_PARQUET)
    return path.suffix.lower() in SUFFIXES or is_parquet or content.startswith(_ARROW_STREAM)


def read(path: Path, content: bytes) -> Iterator[tuple[Place, Record]]:
    """Each row as JSON would have it, with the names of class labels in place of their numbers."""
    with needing("datasets"):
        import datasets
        import pyarrow
        import pyarrow.parquet
    try:
        if content.startswith(_ARROW_STREAM):
            table = pyarrow.ipc.open_stream(content).read_all()
        else:
            table = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(content)).read()
        features, rows = datasets.Features.from_arrow_schema(table.schema), table.to_pylist()
    except (pyarrow.ArrowException, OSError, ValueError, TypeError) as error:
        raise Place(path).error(f"not a Parquet or Arrow file that can be read ({first_line(error):.100})") from None
    for number, row in enumerate(rows, 1):
        record = {key: _plain(value, features[key]) for key, value in row.items()}
        yield Place(path, item=number), json.loads(json.dumps(record, default=str))


def _plain(value: Any, feature: Any) -> Any:
    if names := getattr(feature, "names", None):
        return names[value] if isinstance(value, int) and 0 <= value < len(names) else value
    inner = feature[0] if isinstance(feature, list) else getattr(feature, "feature", feature)
    if isinstance(value, list):
        return [_plain(each, inner) for each in value]
    if not isinstance(value, dict):
        return value
    parts = {key: _plain(each, inner.get(key) if isinstance(inner, dict) else None) for key, each in value.items()}
    # A `Sequence` of objects is stored as an object of lists.
    if parts and all(isinstance(each, list) for each in parts.values()) and len({*map(len, parts.values())}) == 1:
        return [dict(zip(parts, each, strict=True)) for each in zip(*parts.values(), strict=True)]
    return parts
