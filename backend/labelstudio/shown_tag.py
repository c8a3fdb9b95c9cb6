"""An object tag as its text needs it: its names, its labels, and how it shows its content."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from .labels import AttributeControl, ConceptControl, Label, LabelControl, RelationControl


class Repeater(NamedTuple):
    field: str  # which holds a list
    flag: str  # what stands for an item's index in the tags inside, such as "{{idx}}"


@dataclass(frozen=True)
class ShownTag:
    """A tag that shows a field of each task, such as `<Text>`, with the labels that can be put on it."""

    listed_name: str  # as in the config, where it may hold a repeater's flag
    listed_field: str
    labels: tuple[Label, ...]
    is_url: bool = False  # whether the field holds the address of the content
    controls: tuple[LabelControl, ...] = ()
    inline: bool = False  # of a `<HyperText>`
    text_key: str = "text"  # of a `<Paragraphs>`
    sorts_turns: bool = False
    repeaters: tuple[Repeater, ...] = ()  # around it, outermost first
    indexes: tuple[int, ...] = ()  # in one task, for each of those
    attributes: tuple[AttributeControl, ...] = ()  # with those that make choices for the whole text
    relations: RelationControl = RelationControl()  # noqa: RUF009 (a tuple)
    concepts: ConceptControl | None = None

    def indexed(self, listed: str) -> str:
        """A name or a field of the config, with this copy's indexes in place of the repeaters' flags."""
        for repeater, index in zip(self.repeaters, self.indexes, strict=False):
            listed = listed.replace(repeater.flag, str(index))
        return listed

    def pattern(self, listed: str) -> str:
        """A regular expression for a name of the config, as any copy of the tag has it."""
        pattern = re.escape(listed)
        for repeater in self.repeaters:
            pattern = pattern.replace(re.escape(repeater.flag), "[0-9]+")
        return pattern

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
