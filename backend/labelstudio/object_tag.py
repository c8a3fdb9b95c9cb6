"""An object tag of a labeling config, and what it becomes in one task."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from .. import limits
from .labels import AttributeControl, Label
from .shown_tag import ShownTag
from .task_data import UnreadableTaskError, decode, is_stored_file, look_up
from .text_object import TextObject


@dataclass(frozen=True)
class ObjectTag(ShownTag):
    """A tag that also finds its content in a task, and opens it as a text."""

    may_be_url: bool = False  # as it does, with no `valueType`, in secure mode. Label Studio does not tell us its mode
    kind: type[TextObject] = TextObject
    encoding: str = ""

    def in_task(self, data: Any, rename: Callable[[str], str] = str) -> Iterator["ObjectTag"]:
        """The tag as this task shows it: once for each item of its repeaters, and with the task's own labels."""
        if self.repeaters[len(self.indexes) :]:
            items = look_up(data, self.indexed(self.repeaters[len(self.indexes)].field))
            for index in range(len(items) if isinstance(items, list) else 0):
                yield from replace(self, indexes=(*self.indexes, index)).in_task(data, rename)
        else:
            tag = replace(self, labels=self._with_labels_of(data, rename)) if self.is_dynamic else self
            yield tag._with_choices_of(data) if any(each.control.field for each in self.attributes) else tag

    def read(self, data: Any) -> Any:
        """This tag's content in a task's data, or the address of that, or None if there is none."""
        value = look_up(data, self.field)
        if isinstance(data, dict) and self.field not in data:
            value = data.get("$undefined$", value)  # a plain text file imported before the config was chosen
        if type(value) in (str, int):
            return str(value)
        return value if isinstance(value, list) and self.kind.TAKES_A_LIST and not self.is_url else None

    def open(self, content: Any) -> TextObject:
        if self.may_be_url and isinstance(content, str) and is_stored_file(content):
            cure = 'add valueType="url" to its tag, which secure mode only assumes in the editor'
            raise UnreadableTaskError(f"the data field {self.listed_field!r} holds the address of a file: {cure}")
        return self.kind(self, decode(content, self.encoding) if isinstance(content, str) else content)

    def _with_choices_of(self, data: Any) -> "ObjectTag":
        items = (each.control.field and look_up(data, self.indexed(each.control.field)) for each in self.attributes)
        return replace(self, attributes=tuple(map(AttributeControl.with_values, self.attributes, items)))

    def _with_labels_of(self, data: Any, rename: Callable[[str], str]) -> tuple[Label, ...]:
        """A label map gives a task's label its new name, as old tasks go on offering the old one."""
        labels = {(label.tag, label.value): label for label in self.labels}
        first_tag = {label.value: label.tag for label in self.labels}
        for control in self.controls:
            for label in control.labels(control.field and look_up(data, self.indexed(control.field))):
                is_shared = first_tag.setdefault(label.value, label.tag) != label.tag
                name = rename(f"{label.tag}/{label.value}" if is_shared else label.value)
                labels.setdefault((label.tag, label.value), replace(label, name=name))
                if len(labels) > limits.LABELS:
                    raise UnreadableTaskError(f"the task offers more than {limits.LABELS:,} labels")
        return tuple(labels.values())


Config = tuple[ObjectTag, ...]


def tags_in_task(config: Config, data: Any, rename: Callable[[str], str] = str) -> list[ObjectTag]:
    """All the labelled object tags that a task shows."""
    most = max(limits.TEXTS_IN_A_TASK, len(config))
    tags = list(islice((each for tag in config for each in tag.in_task(data, rename)), most + 1))
    if len(tags) > most:
        raise UnreadableTaskError(f"the task repeats more than {most:,} texts: split it")
    return tags
