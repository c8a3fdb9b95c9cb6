"""The labels that a project's tasks have offered, where its config takes labels from each task's data.

With a token, the first sync reads them from all tasks. Without one, a label is known only once a task that offers it
has been opened, and no source can name it before that.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from typing import Any

from .. import limits
from ..labelstudio.config import on_offer, parse_config
from ..labelstudio.object_tag import tags_in_task
from ..labelstudio.task_data import UnreadableTaskError
from ..store import ProjectRow

Fields = dict[str, list[Any]]
"""For each label's name, the fields of `Label` that follow it, as `ProjectRow.task_labels` has them."""


def note(project: ProjectRow, data_of_tasks: Iterable[Any]) -> None:
    add(project, offered_by(project, data_of_tasks))


def offered_by(project: ProjectRow, data_of_tasks: Iterable[Any]) -> Fields:
    """No task is read unless the config has dynamic labels."""
    config = parse_config(project.label_config) if on_offer(project.label_config) else ()
    dynamic, found = tuple(tag for tag in config if tag.is_dynamic), Fields()
    listed = {label.name for tag in dynamic for label in tag.labels}
    for data in data_of_tasks if dynamic else ():
        with suppress(UnreadableTaskError):
            for label in (label for tag in tags_in_task(dynamic, data) for label in tag.labels):
                if label.name not in listed:
                    found.setdefault(label.name, [label.tag, label.value, label.alias, label.multiple, label.hint])
    return found


def add(project: ProjectRow, found: Fields) -> None:
    """The first ones are kept, up to the limit. Later ones are still learned and suggested."""
    if found:
        known = json.loads(project.task_labels)
        known |= {name: fields for name, fields in found.items() if name not in known}
        project.task_labels = json.dumps(dict(islice(known.items(), limits.LABELS)))
