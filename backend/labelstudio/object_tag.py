"""An object tag of a labeling config, and what it becomes in one task."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from .. import limits
from .details import AttributeControl, RelationControl
from .labels import Label, LabelControl
from .task_data import UnreadableTaskError, decode, is_stored_file, look_up
from .text_object import TextObject


class Repeater(NamedTuple):
    field: str  # which holds a list
    flag: str  # what stands for an item's index in the tags inside, such as "{{idx}}"


@dataclass(frozen=True)
class ObjectTag:
    """A tag that shows a field of each task, such as `<Text>`, with the labels that can be put on it."""

    listed_name: str  # as in the config, where it may hold a repeater's flag
    listed_field: str
    labels: tuple[Label, ...]
    is_url: bool = False  # whether the field holds the address of the content
    may_be_url: bool = False  # as it does, with no `valueType`, in secure mode. Label Studio does not tell us its mode
    kind: type[TextObject] = TextObject
    controls: tuple[LabelControl, ...] = ()
    encoding: str = ""
    inline: bool = False  # of a `<HyperText>`
    text_key: str = "text"  # of a `<Paragraphs>`
    sorts_turns: bool = False
    repeaters: tuple[Repeater, ...] = ()  # around it, outermost first
    indexes: tuple[int, ...] = ()  # in one task, for each of those
    attributes: tuple[AttributeControl, ...] = ()
    relations: RelationControl = RelationControl()  # noqa: RUF009 (a tuple)

    def in_task(self, data: Any, rename: Callable[[str], str] = str) -> Iterator["ObjectTag"]:
        """The tag as this task shows it: once for each item of its repeaters, and with the task's own labels."""
        if self.repeaters[len(self.indexes) :]:
            items = look_up(data, self.indexed(self.repeaters[len(self.indexes)].field))
            for index in range(len(items) if isinstance(items, list) else 0):
                yield from replace(self, indexes=(*self.indexes, index)).in_task(data, rename)
        else:
            tag = replace(self, labels=self._with_labels_of(data, rename)) if self.is_dynamic else self
            yield tag._with_choices_of(data) if any(each.control.field for each in self.attributes) else tag

    def indexed(self, listed: str) -> str:
        """A name or a field of the config, with this copy's indexes in place of the repeaters' flags."""
        for repeater, index in zip(self.repeaters, self.indexes, strict=False):
            listed = listed.replace(repeater.flag, str(index))
        return listed

    @cached_property
    def name(self) -> str:
        return self.indexed(self.listed_name)

    @property
    def field(self) -> str:
        return self.indexed(self.listed_field)

    @property
    def is_dynamic(self) -> bool:
        """Whether tasks bring labels of their own."""
        return any(control.field for control in self.controls)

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

    def control(self, from_name: Any) -> LabelControl | None:
        """The one that a result names."""
        return next((control for control in self.controls if self.indexed(control.name) == from_name), None)

    def label(self, from_name: Any, written: Any, rename: Callable[[str], str] = str) -> Label | None:
        """The label that a result means. Label Studio writes the alias, but older results may hold the value."""
        tag = control.name if (control := self.control(from_name)) else str(from_name)
        aliased = self._by_alias.get((tag, str(written)))
        value = rename(aliased.value if aliased else str(written))
        return self._by_value.get((tag, value)) or self.by_name.get(value)  # which may have moved to another tag

    @cached_property
    def by_name(self) -> dict[str, Label]:
        return {label.name: label for label in self.labels}

    @cached_property
    def _by_value(self) -> dict[tuple[str, str], Label]:
        return {(label.tag, name): label for label in reversed(self.labels) for name in (label.name, label.value)}

    @cached_property
    def _by_alias(self) -> dict[tuple[str, str], Label]:
        return {(label.tag, label.alias): label for label in reversed(self.labels) if label.alias}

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
