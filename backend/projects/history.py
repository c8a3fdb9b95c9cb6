"""When each place of an annotation was last changed, which tells whether it or a decision has the last word there."""

import time
from contextlib import suppress
from typing import Any

from ...model.text import trim
from ..labelstudio.messages import Annotation
from ..labelstudio.results import places_lacking
from ..labelstudio.text_object import TextObject, UnmappedError
from ..store import AnnotationRow, ProjectRow


def note(project: ProjectRow, row: AnnotationRow, new: Annotation, is_fetched: bool) -> None:
    """Call it before the row takes the new result. An import is earlier work, whenever it arrives."""
    saved_at = new.updated_at.timestamp() if is_fetched and new.updated_at else None
    now = min(time.time(), saved_at or time.time())
    if row.result is None:
        row.made_at = now if new.by_a_person else 0
    # With no decision yet, any is later. And renaming a label in bulk changes a result, but not its time.
    elif project.count("decision") and saved_at != row.updated_at and row.result != new.result:
        changed = (*places_lacking(row.result, new.result), *places_lacking(new.result, row.result))
        row.changes = [*(row.changes or ()), *([now, tag, position] for tag, position in changed)]


def changed_ranges(changes: list[Any] | None, shown: TextObject) -> dict[tuple[int, int], float]:
    """Of one text: when a span with each range last came or went."""
    found = {}
    for at, tag, position in changes or ():
        with suppress(UnmappedError):
            if tag == shown.tag.name:
                start, end = shown.locate(position)
                found[trim(shown.text, max(start, 0), min(end, len(shown.text)))] = at
    return found
