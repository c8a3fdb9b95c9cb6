"""Hugging Face's token format: a list of `tokens`, and beside it a list of tags for each nesting level."""

import re
from collections.abc import Container, Iterator
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

from . import tags
from .details import relations_of
from .entries import Entry, Place, Record, Report
from .input_file import InputFile
from .other_relations import by_index, of_spert, relations_in
from .tags import Column

NAME_FILES = "dataset_info.json", "label.json"  # either gives the names of numbered tags

_TOKEN_KEYS = "tokens", "words", "token", "sentence", "text"
_is_tag_sequence = re.compile(r"(O|[BI]-[^\s,]+)((, ?| )(O|[BI]-[^\s,]+))*").fullmatch


def recognises(file: InputFile) -> bool:
    tokens_key = _tokens_key(file)
    if not tokens_key or (not file.hints.columns and any(_is_pyramids(record) for _, record in file.records)):
        return False
    lists = _lists(file, tokens_key)
    if isinstance(file.first[tokens_key], str):  # a text may well have `tags` of another kind
        return any(_column(file, key, {}).has_tags for key in lists)
    return bool(lists and file.hints.columns) or any(
        _names_tags(key) or _column(file, key, {}).has_tags for key in lists
    )


def _is_pyramids(record: Record) -> bool:
    """Its entities may nest, so they count before any tags beside them."""
    match record.get("entities"):
        case [{"entity_type": _, "span": _}, *_]:
            return True
    return False


def read(file: InputFile, report: Report) -> Iterator[Entry]:
    whole = Place(file.path)
    if not (tokens_key := _tokens_key(file)):
        raise whole.error("found no list of `tokens`; name its key and those of the tags with --columns")
    sentences = [_tokens(place, record, tokens_key) for place, record in file.records]
    levels = _levels(file, tokens_key, report) if report.wants_labels else []
    keys = [level.name for level in levels]
    for (place, record), tokens in zip(file.records, sentences, strict=True):
        for key in keys:
            if len(_listed(record, key)) != len(tokens):
                raise place.error(f"`{key}` does not have a tag for each of the {len(tokens)} tokens")
    ranges = [range(*pair) for pair in pairwise([0, *accumulate(map(len, sentences))])]
    places = [place for (place, _), tokens in zip(file.records, sentences, strict=True) for _ in tokens]
    named = bool(file.hints.column_names[1:])
    found = tags.spans_of(levels, ranges, places, named) if levels and places else [set() for _ in ranges]
    are_indexed = len(levels) == 1 and all(
        map(_relates_by_index, (row for _, row in file.records), map(by_index, found))
    )
    for (place, record), tokens, spans in zip(file.records, sentences, found, strict=True):
        others = {key: value for key, value in record.items() if key not in (tokens_key, *keys)}
        others["text"] = record.get("text", record[tokens_key])
        indexed = by_index(sorted(spans) if are_indexed else ())
        yield Entry.of_tokens(place, tokens, spans, others, relations_in(place, record, of_spert, indexed, report))


def _relates_by_index(record: Record, spans: Container[str]) -> bool:
    """Whether its relations may count the tagged spans, as in copies of SpERT's corpora. Others count the tokens."""
    return all(end in spans for ends in map(of_spert, relations_of(record)) if ends for end in ends[:2])


def _tokens_key(file: InputFile) -> str | None:
    """A list of words is preferred to a text, whose words are then those between its spaces."""
    keys = [*file.hints.column_names[:1], *filter(None, [file.hints.text_field]), *_TOKEN_KEYS]
    lists = [key for key in keys if _is_flat(file.first.get(key), str)]
    return next(iter(lists + [key for key in keys if isinstance(file.first.get(key), str)]), None)


def _tokens(place: Place, record: Record, key: str) -> list[str]:
    if isinstance(tokens := record.get(key), str):
        return tokens.split()
    if not _is_flat(tokens, str):
        raise place.error(f"`{key}` is not a list of words")
    return list(tokens or ())


def _is_flat(value: Any, kind: type | tuple[type, ...]) -> bool:
    return isinstance(value, list) and all(isinstance(each, kind) for each in value)


def _listed(record: Record, key: str) -> list[Any]:
    """The list under a key, or the tags that a table has in one cell."""
    value = record.get(key)
    if isinstance(value, str) and tags.is_tag_name(key) and _is_tag_sequence(value):
        return value.replace(",", " ").split()
    return value if isinstance(value, list) else []


def _lists(file: InputFile, tokens_key: str) -> list[str]:
    """The keys whose lists could be tags: of texts, of numbers, or of a list of texts for each token."""
    first = next((record for _, record in file.records if record.get(tokens_key)), file.first)
    return [
        key
        for key in first
        if key != tokens_key and (value := _listed(first, key))
        if all(isinstance(each, str | int) or _is_flat(each, str) for each in value)
    ]


def _names_tags(key: str) -> bool:
    return bool(tags.is_tag_name(key)) and not key.lower().startswith(("pos", "upos", "xpos", "chunk", "dep"))


def _column(file: InputFile, key: str, names: dict[str, str]) -> Column:
    values = (each for _, record in file.records for each in _listed(record, key))
    cells = ("|".join(map(str, each)) or "O" if isinstance(each, list) else str(each) for each in values)
    return Column(key, [names.get(cell, cell) for cell in cells])


def _levels(file: InputFile, tokens_key: str, report: Report) -> list[Column]:
    whole, chosen = Place(file.path), file.hints.column_names[1:]
    columns = [_column(file, key, _names_beside(file.path, key)) for key in chosen or _lists(file, tokens_key)]
    levels = columns if chosen else tags.tag_columns(columns, whole, report)
    untagged = [each for each in columns if each not in levels and not each.has_tags and _names_tags(each.name)]
    for column in levels or untagged:
        if column.filled and all(map(tags.is_number, column.filled)):
            cure = f"save the data set with to_parquet or save_to_disk, or put its {NAME_FILES[0]} beside this file"
            raise whole.error(f"the tags in `{column.name}` are numbers, and nothing gives their names; {cure}")
    for column in untagged if levels else ():
        report.count_label(whole, "list", f"left out: {column.name!r:.60} has no tags such as O and B-PER")
    if not levels and not untagged:
        raise whole.error("no list has tags such as O and B-PER; name the keys of the tokens and tags with --columns")
    return levels or untagged


def _names_beside(path: Path, key: str) -> dict[str, str]:
    """JSON keeps only the numbers of a `ClassLabel`. Its names are in a data set's info, or in a map to the numbers."""
    for file in (path.with_name(name) for name in NAME_FILES if path.with_name(name).is_file()):
        match InputFile(file).first:
            case {"features": dict(features)}:
                match features.get(key):
                    case {"feature": {"names": list(names)}} | [{"names": list(names)}]:
                        return {str(number): str(name) for number, name in enumerate(names)}
            case {"O": int()} as numbers if _names_tags(key):
                return {str(number): name for name, number in numbers.items()}
    return {}
