"""The values inside a record, each under the name that `--text-field` and Label Studio give it: `turns[0].text`."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from .entries import Place, Record
from .table import names_in

_DEEPEST = 20


def texts_in(value: Any, name: str = "", depth: int = 0) -> Iterator[tuple[str, str]]:
    """Each text or whole number, with its name. A table's cell may hold more of them, as JSON."""
    if depth > _DEEPEST:
        return
    if isinstance(value, dict):
        for key, each in value.items():
            yield from texts_in(each, f"{name}.{key}" if name else key, depth + 1)
    elif isinstance(value, list):
        for index, each in enumerate(value):
            yield from texts_in(each, f"{name}[{index}]", depth + 1)
    elif type(value) in (str, int):
        yield name, str(value)
        if str(value).startswith(('{"', '[{"', '["')):
            with suppress(ValueError, RecursionError):
                yield from texts_in(json.loads(value), name, depth + 1)


def unnumbered(name: str) -> str:
    """What the same field of each item of a list has in common."""
    return re.sub(r"\[\d+\]", "[]", name)


def named(wanted: str, fields: dict[str, str], place: Place) -> str:
    """The field that `--text-field` names, in any letter case."""
    spelt = names_in([wanted.removeprefix("$")])
    for name in [wanted] if wanted in fields else fields:
        if name == wanted or names_in([name]) == spelt:
            return name
    raise place.error(f"--text-field names {wanted!r}, but the fields with text are {', '.join(fields):.200}")


def with_text(place: Place, record: Record, wanted: str | None) -> Record:
    """The record with its text under `text`. What stood there moves to `original_text`."""
    if wanted is None or wanted == "text":
        return record
    fields = {wanted: record[wanted]} if isinstance(record.get(wanted), str) else dict(texts_in(record))
    text = fields[named(wanted, fields, place)]
    displaced = {"original_text": record["text"]} if record.get("text", text) != text else {}
    return record | displaced | {"text": text}
