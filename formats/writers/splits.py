"""Train, dev and test parts, chosen by a hash so that a text keeps its part however many others there are.

The hash is the one by which a project holds texts out. So with a test share of 10 and no groups, the project's versions
can be compared on `test` with a model that was trained on `train`. But those versions were chosen on these texts, and
the first ones learned from them. A larger share adds texts that all versions have learned.
"""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Self

from ...model.errors import PyramidError
from ...model.learning.documents import text_hash
from ..entries import Entry, Record, Report

_NUMBER = r"\s*(\d{1,3}(?:\.\d*)?|\.\d+)\s*%?\s*"
_MOVED = "moved to the part of an earlier group, which shares a text with theirs"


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


class _Key(NamedTuple):
    """What decides a text's part."""

    hash: float
    group: str | None
    is_test: bool


def split(
    entries: Iterable[Entry],
    shares: Shares,
    report: Report,
    group_by: str | None = None,
    is_test: Callable[[str], bool] | None = None,
) -> list[str | None]:
    """Each entry's part. All that are joined by a group or by the same words go where the first of them would.

    `is_test` tells the texts of a fixed test set, which take theirs to `test`. A model's texts move no others. They go
    to `train`, or nowhere if that would give away a text or a group that is scored on.
    """
    group_of, is_test = _grouping(group_by, entries), is_test or (lambda text: False)

    def key_of(entry: Entry) -> _Key:
        return _Key(text_hash(text := entry.record["text"]), group_of(entry.record), is_test(text))

    keys = [key_of(entry) for entry in entries if not entry.by_model]
    placed = _parts(keys, shares)
    held_out = (key for key, (part, _) in zip(keys, placed, strict=True) if part != "train")
    scored = {each for key in held_out for each in (key.hash, key.group) if each is not None}
    parts, of_people = list[str | None](), iter(placed)
    for entry in entries:
        key, part = key_of(entry), None
        if group_by is not None and key.group is None:
            report.count(entry.place, "text", "in no group: it lacks the key of --group-by")
        if not entry.by_model:
            part, is_moved = next(of_people)
            if is_moved:
                report.count(entry.place, "text", _MOVED)
        elif not shares.train:
            report.count(entry.place, "text", "left out: labelled by a model, and train has no share")
        elif key.is_test or key.hash in scored or key.group in scored:
            report.count(entry.place, "text", "left out: labelled by a model, with its text or group in dev or test")
        else:
            part = "train"
        parts.append(part)
    return parts


def _parts(keys: Sequence[_Key], shares: Shares) -> list[tuple[str, bool]]:
    """Each one's part, and whether an earlier group has moved it there."""
    own = [shares.part(key.hash if key.group is None else text_hash(key.group)) for key in keys]
    firsts = _first_joined([key.hash for key in keys], [key.group for key in keys])
    fixed = {first for first, key in zip(firsts, keys, strict=True) if key.is_test and shares.test}
    return [
        ("test", False) if first in fixed else (own[first], own[first] != alone)
        for first, alone in zip(firsts, own, strict=True)
    ]


def _grouping(key: str | None, entries: Iterable[Entry]) -> Callable[[Record], str | None]:
    """Gives a record's value for a key such as `doc` or `meta.doc`, as text; None if it has none."""
    if key is None:
        return lambda record: None
    names = sorted({name for entry in entries for name, value in _fields(entry.record) if value})
    fitting = [key] if key in names else [name for name in names if name.casefold() == key.strip().casefold()]
    if names and not fitting:
        raise PyramidError(f"cannot group by {key!r}, which no text has: choose one of {', '.join(names):.300}")
    return lambda record: next(filter(None, map(dict(_fields(record)).get, fitting)), None)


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
