"""Several files as one corpus. What a file does not speak of is unknown in its texts."""

from collections.abc import Sequence
from dataclasses import replace

from .details import choices_of
from .entries import Entry


def joined(by_file: Sequence[Sequence[Entry]]) -> list[Entry]:
    """A file speaks of the choices under the names that it uses, and of spans unless it has only choices."""
    entries = [entry for own in by_file for entry in own]
    choices = {each for entry in entries if not entry.unlabelled for each in choices_of(entry.record)}
    if not (choices and by_file[1:]):
        return entries
    labels = {span["label"] for entry in entries if not entry.unlabelled for span in entry.record.get("spans", ())}
    entries = []
    for own in by_file:
        records = [entry.record for entry in own if not entry.unlabelled]
        names = {each.name for record in records for each in choices_of(record)}
        has_only_choices = names and not any(record.get("spans") for record in records)
        kinds = {each.kind for each in choices if each.name not in names}
        entries += (_with_unknown(entry, labels if has_only_choices else set(), kinds) for entry in own)
    return entries


def _with_unknown(entry: Entry, labels: set[str], kinds: set[str]) -> Entry:
    if entry.unlabelled or not (labels or kinds):
        return entry
    document = entry.document
    unknown = {"unknown_labels": document.unknown | labels, "unknown_details": document.unasked | kinds}
    return replace(entry, record=entry.record | {key: sorted(names) for key, names in unknown.items() if names})
