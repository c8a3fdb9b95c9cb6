"""Train, dev and test parts, chosen by a hash so that a text keeps its part however many others there are."""

import json
import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Self

from ...model.errors import PyramidError
from ...model.learning.documents import text_hash
from ..entries import Entry, Record, Report

_NUMBER = r"\s*(\d{1,3}(?:\.\d*)?|\.\d+)\s*%?\s*"


class Shares(NamedTuple):
    train: float
    dev: float
    test: float

    @classmethod
    def parse(cls, written: str) -> Self:
        found = re.fullmatch("[/,:-]".join([_NUMBER] * 3), written)
        numbers = [float(each) for each in found.groups()] if found else []
        for whole in (100, 1):
            if math.isclose(sum(numbers), whole):
                return cls(*(number / whole for number in numbers))
        cure = "give the shares of train, dev and test, which add up to 100, such as 80/10/10 or 80/0/20"
        raise PyramidError(f"cannot split by {written!r}: {cure}")

    def part(self, position: float) -> str:
        """Of a number from 0 to 1. The lowest are `test`, as the lowest are the ones that the loop holds out."""
        return "test" if position < self.test else "dev" if position < self.test + self.dev else "train"


def groups_by(key: str, records: Sequence[Record]) -> list[str | None]:
    """Each record's value for a key such as `doc` or `meta.doc`, as text; None if it has none."""
    rows = [dict(_fields(record)) for record in records]
    names = sorted({name for row in rows for name, value in row.items() if value})
    fitting = [key] if key in names else [name for name in names if name.casefold() == key.strip().casefold()]
    if rows and not fitting:
        raise PyramidError(f"cannot group by {key!r}, which no text has: choose one of {', '.join(names):.300}")
    return [next((row[name] for name in fitting if row.get(name)), None) for row in rows]


def split(
    entries: Sequence[Entry],
    shares: Shares,
    report: Report,
    groups: Sequence[str | None] = (),
    is_test: Callable[[str], bool] | None = None,
) -> list[str]:
    """Each entry's part. All that are joined by a group or by the same words go where the first of them would.

    `is_test` tells the texts of a fixed test set, which take theirs to `test`.
    """
    hashes = [text_hash(entry.record["text"]) for entry in entries]
    own = [shares.part(at) for at in hashes]
    for index, group in enumerate(groups):
        if group is None:
            report.count(entries[index].place, "text", "in no group: it lacks the key of --group-by")
        else:
            own[index] = shares.part(text_hash(group))
    firsts = _first_joined(hashes, groups)
    fixed = {first for first, entry in zip(firsts, entries, strict=True) if is_test and is_test(entry.record["text"])}
    parts = []
    for entry, first, alone in zip(entries, firsts, own, strict=True):
        if shares.test and first in fixed:
            parts.append("test")
            continue
        parts.append(own[first])
        if own[first] != alone:
            report.count(entry.place, "text", "moved to the part of an earlier group, which shares a text with theirs")
    return parts


def _first_joined(*columns: Sequence[object]) -> list[int]:
    """For each row, the first that a chain of equal values leads to. None equals nothing."""
    from scipy.cluster.hierarchy import DisjointSet  # here, as every command would wait for the import

    rows = range(len(columns[0]))
    joined, firsts = DisjointSet(rows), dict[int, int]()
    for column in columns:
        seen: dict[object, int] = {}
        for row, value in enumerate(column):
            if value is not None:
                joined.merge(seen.setdefault(value, row), row)
    return [firsts.setdefault(joined[row], row) for row in rows]


def _fields(record: Record, prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{name}.")
        if name != "spans":
            yield f"{prefix}{name}", _as_text(value)


def _as_text(value: Any) -> str:
    """So that 7, 7.0 and a table's "7" are one group."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else value.strip() if isinstance(value, str) else json.dumps(value, sort_keys=True)
