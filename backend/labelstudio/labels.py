"""Labels and details, and the control tags that offer them."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from ...model.text.spans import attribute_kind, choice_kind
from .results import PATH_SEPARATOR, TAXONOMY


@dataclass(frozen=True)
class Label:
    """A `<Label>`, or a `<Choice>` of a taxonomy that marks spans. Then its value and alias are whole paths."""

    name: str  # the model's name for it: its value, or "tag/value" if another tag on the same text has that value too
    tag: str
    value: str
    alias: str | None
    multiple: bool  # whether its tag puts several labels on one region
    hint: str = field(default="", compare=False)  # what it means
    kind: str = "labels"  # the `type` of its results
    path: tuple[str, ...] = ()  # in a taxonomy, as results write it
    max_usages: int | None = None  # how often a task may have it; in a taxonomy, how many paths a region may have

    @property
    def written(self) -> str:
        return self.alias or self.value


@dataclass(frozen=True)
class LabelControl:
    """A control tag that marks spans, such as `<Labels>`."""

    name: str
    kind: str  # the tag in lower case, which is the `type` of its results
    multiple: bool
    field: str | None  # of each task's data, if that adds labels
    leaves_only: bool  # whether a taxonomy's inner nodes cannot be chosen
    max_usages: int | None = None  # of each of its labels that has none of its own

    def labels(self, items: Any, values: tuple[str, ...] = (), written: tuple[str, ...] = ()) -> Iterator[Label]:
        """Each is named by its value. `items` are as a task lists them: objects with a tag's attributes as keys."""
        for item in items if isinstance(items, list) else ():
            if not isinstance(item, dict) or not (own := _words(item.get("value"))):
                continue
            to_here, path = (*values, own), (*written, _words(item.get("alias")) or own)
            value, alias = PATH_SEPARATOR.join(to_here), PATH_SEPARATOR.join(path) if path != to_here else None
            children, hint = item.get("children") if self.kind == TAXONOMY else None, _words(item.get("hint"))
            if not (children and self.leaves_only):
                most = usages(item.get("maxusages")) or self.max_usages
                yield Label(value, self.name, value, alias, self.multiple, hint, self.kind, path, most)
            yield from self.labels(children, to_here, path)


class RelationControl(NamedTuple):
    """The `<Relations>` tag. Without one, annotators can still draw relations, which then have no label."""

    labels: tuple[str, ...] = ()
    multiple: bool = True


class ConceptControl(NamedTuple):
    """The per-region `<TextArea>` that holds a span's concept."""

    name: str
    when_labels: frozenset[str] = frozenset()  # as results write them; with none, any region takes it


@dataclass(frozen=True)
class AttributeControl:
    """A tag such as `<Choices>`, for a region or for the whole text. Its name is the attribute's or choice's."""

    control: LabelControl  # whose kind is a taxonomy's if its values are paths, as those of nested choices are
    kind: str
    values: tuple[Label, ...]
    when_labels: frozenset[str]  # as results write them; with none, any region takes it
    is_per_region: bool = True
    is_required: bool = False

    def kind_of(self, value: str) -> str:
        return (attribute_kind if self.is_per_region else choice_kind)(self.control.name, value)

    def with_values(self, items: Any) -> "AttributeControl":
        """With those that a task's data adds."""
        return replace(self, values=(*self.values, *self.control.labels(items)))

    @cached_property
    def by_value(self) -> dict[str, Label]:
        return {each.value: each for each in reversed(self.values)}

    @cached_property
    def by_written(self) -> dict[str, Label]:
        """Label Studio writes the alias, but older results may hold the value."""
        return self.by_value | {each.written: each for each in reversed(self.values)}

    def value(self, written: str, rename: Callable[[str], str], offered: Mapping[str, str]) -> Label | None:
        """The one that a result means. `offered` are the `kinds_on_offer` when it was made."""
        today, start = self.by_written.get(written), self.kind_of("")
        old = offered.get(start + written, today.value if today else written).removeprefix(start)
        return self.by_value.get(rename(old)) or self.by_value.get(old) or today


def usages(written: Any) -> int | None:
    """The limit that a `maxUsages` sets. For the editor, 0 and what is no number set none."""
    return int(written) or None if re.fullmatch(r"\s*[0-9]{1,9}\s*", str(written)) else None


def _words(value: Any) -> str:
    return value if isinstance(value, str) else ""
