"""Reading a labeling config: which texts are labelled, and with what."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from ...model.errors import PyramidError
from .. import limits
from .text_object import TextObject

TEXT_OBJECTS = {"Text": TextObject}
"""The object tags that are served, each with the class that turns its content into plain text."""


class ConfigError(PyramidError):
    """The labeling config cannot be served."""


@dataclass(frozen=True)
class Label:
    """A `<Label>` of a `<Labels>` tag."""

    name: str  # the model's name for it: its value, or "tag/value" if another tag on the same text has that value too
    tag: str
    value: str
    alias: str | None
    multiple: bool  # whether its tag puts several labels on one region
    hint: str = field(default="", compare=False)  # what it means


@dataclass(frozen=True)
class ObjectTag:
    """A tag that shows a field of each task, such as `<Text>`, with the labels that can be put on it."""

    name: str
    field: str
    labels: tuple[Label, ...]
    is_url: bool = False  # whether the field holds the address of the content
    kind: type[TextObject] = TextObject

    def open(self, content: str) -> TextObject:
        return self.kind(self, content)

    def read(self, data: Any) -> str | None:
        """This tag's content in a task's data, or None if there is none."""
        if not isinstance(data, dict):
            return None
        if self.field in data:
            value = data[self.field]
        elif "$undefined$" in data:  # a plain text file imported before the config was chosen
            value = data["$undefined$"]
        else:
            value = data
            for key in self.field.split("."):
                value = value.get(key) if isinstance(value, dict) else None
        return str(value) if type(value) in (str, int) else None

    def label(self, tag: Any, written: Any, rename: Callable[[str], str] = str) -> Label | None:
        """The label that a result means. Label Studio writes the alias, but older results may hold the value."""
        aliased = self._by_alias.get((str(tag), str(written)))
        value = rename(aliased.value if aliased else str(written))
        return self._by_value.get((str(tag), value)) or self.by_name.get(value)  # which may have moved to another tag

    @cached_property
    def by_name(self) -> dict[str, Label]:
        return {label.name: label for label in self.labels}

    @cached_property
    def _by_value(self) -> dict[tuple[str, str], Label]:
        return {(label.tag, name): label for label in reversed(self.labels) for name in (label.name, label.value)}

    @cached_property
    def _by_alias(self) -> dict[tuple[str, str], Label]:
        return {(label.tag, label.alias): label for label in reversed(self.labels) if label.alias}


Config = tuple[ObjectTag, ...]

Offer = dict[str, dict[str, str]]
"""For each object tag, its labels as results write them, with their values."""


@lru_cache(maxsize=64)
def parse_config(xml: str) -> Config:
    """The object tags that have `<Labels>`. Other tags are ignored, and letter case does not matter."""
    if len(xml) > limits.CONFIG_CHARACTERS:
        raise ConfigError(f"the labeling config has more than {limits.CONFIG_CHARACTERS:,} characters")
    try:
        root = ElementTree.fromstring(xml.lstrip("\ufeff \t\r\n"), forbid_dtd=True)
    except (ParseError, UnicodeError) as error:
        raise ConfigError(f"the labeling config is not valid XML: {error}") from None
    except DefusedXmlException:
        raise ConfigError("the labeling config must not declare a DTD or entities") from None
    _check_size(root)
    tags_of = defaultdict(list)
    for tag in _find(root, "labels"):
        for name in dict.fromkeys(_attribute(tag, "toName").replace(" ", "").split(",")):
            tags_of[name].append(tag)
    texts = []
    for text, kind in ((tag, kind) for name, kind in TEXT_OBJECTS.items() for tag in _find(root, name)):
        name = _attribute(text, "name")
        if name and (labels := _labels(tags_of.pop(name, []))):
            texts.append(ObjectTag(name, _field(text), labels, _attribute(text, "valueType").lower() == "url", kind))
    if texts:
        return tuple(texts)
    for unsupported in ("HyperText", "Paragraphs"):
        if _find(root, unsupported):
            raise ConfigError(f"{unsupported} tags are not supported: label a Text tag with Labels")
    raise ConfigError("the labeling config needs a Labels tag, with at least one Label, whose toName is a Text tag")


def _check_size(root: Element) -> None:
    level = [root]
    for _ in range(limits.XML_DEPTH):
        level = [child for element in level for child in element]
    if level:
        raise ConfigError(f"the labeling config is nested more than {limits.XML_DEPTH} deep")
    uses = (len(_find(tag, "label")) * len(_attribute(tag, "toName").split(",")) for tag in _find(root, "labels"))
    if sum(uses) > limits.LABELS:
        raise ConfigError(f"the labeling config has more than {limits.LABELS:,} labels")


@lru_cache(maxsize=64)
def on_offer(xml: str) -> Offer | None:
    """What an annotator can choose under a config, or None if it cannot be read."""
    try:
        return {tag.name: {each.alias or each.value: each.value for each in tag.labels} for tag in parse_config(xml)}
    except ConfigError:
        return None


def _field(text: Element) -> str:
    name, value = _attribute(text, "name"), _attribute(text, "value").strip()
    if not value.startswith("$") or "$" in value[1:]:
        raise ConfigError(f"the value of the Text tag '{name}' must be one data field, such as $text")
    return value[1:]


def _labels(tags: list[Element]) -> tuple[Label, ...]:
    found: dict[tuple[str, str], tuple[str | None, bool, str]] = {}
    for tag in tags:
        name = _attribute(tag, "name")
        if _attribute(tag, "value").startswith("$"):
            raise ConfigError(f"the Labels tag '{name}' is dynamic, which is not supported: list its labels")
        for label in _find(tag, "label"):
            if value := _attribute(label, "value"):
                multiple = _attribute(tag, "choice").lower() == "multiple"
                found[name, value] = _attribute(label, "alias") or None, multiple, _attribute(label, "hint")
    uses = Counter(value for _, value in found)
    return tuple(
        Label(value if uses[value] == 1 else f"{tag}/{value}", tag, value, *rest)
        for (tag, value), rest in found.items()
    )


def _find(parent: Element, tag: str) -> list[Element]:
    return [element for element in parent.iter() if element.tag.lower() == tag.lower()]


def _attribute(element: Element, name: str) -> str:
    return next((value for key, value in element.attrib.items() if key.lower() == name.lower()), "")
