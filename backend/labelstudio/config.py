"""Reading a labeling config: which texts are labelled, with what, and which of its tags get no suggestions."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from ...model.errors import PyramidError
from .. import limits
from .concepts import CONCEPT, TEXT_AREA
from .details import ATTRIBUTE_KINDS, kinds_on_offer
from .hypertext import HyperText
from .labels import AttributeControl, ConceptControl, Label, LabelControl, RelationControl, usages
from .object_tag import Config, ObjectTag
from .paragraphs import Paragraphs
from .results import LABEL_KINDS, TAXONOMY
from .shown_tag import Repeater
from .text_object import TextObject

TEXT_OBJECTS = {"text": TextObject, "hypertext": HyperText, "paragraphs": Paragraphs}
"""The object tags that are served, in lower case, each with the class that turns its content into plain text."""

Offer = dict[str, dict[str, str]]
"""For each object tag, its listed labels as results write them, with their values.

Under "", which names no tag, are the kinds of detail, if there are any.
"""


class ConfigError(PyramidError):
    """The labeling config cannot be served."""


class _Tag(NamedTuple):
    """An element of the config. The letter case of its name and of its attributes' names does not matter."""

    element: Element
    repeaters: tuple[Repeater, ...]  # around it

    @property
    def kind(self) -> str:
        return self.element.tag.lower()

    def get(self, name: str) -> str:
        return next((value for key, value in self.element.attrib.items() if key.lower() == name.lower()), "")

    def is_on(self, name: str) -> bool:
        return self.get(name).lower() == "true"

    @property
    def targets(self) -> list[str]:
        return [*filter(None, dict.fromkeys(self.get("toName").replace(" ", "").split(",")))]

    @property
    def children(self) -> list["_Tag"]:
        own = Repeater(self.get("on").strip().removeprefix("$"), self.get("indexFlag") or "{{idx}}")
        return [_Tag(child, self.repeaters + (own,) * (self.kind == "repeater")) for child in self.element]

    def walk(self) -> Iterator["_Tag"]:
        waiting = [self]
        while waiting:
            yield (tag := waiting.pop())
            waiting += reversed(tag.children)

    def __str__(self) -> str:
        return f"the {self.element.tag} tag" + (f" '{name}'" if (name := self.get("name")) else "")


def parse_config(xml: str, has_vocabulary: bool = False) -> Config:
    """The object tags for which spans or choices are suggested. A config that has none is refused, with the causes."""
    config, unserved = _read(xml, has_vocabulary)
    if config:
        return config
    need = "the labeling config needs a Labels tag, with at least one Label, on a Text, HyperText or Paragraphs tag"
    need += ", or a Choices tag on one"
    raise ConfigError("; ".join(unserved) or need)


def not_served(xml: str) -> tuple[str, ...]:
    """A sentence for each control tag that gets no suggestions."""
    return _read(xml, False)[1]


@lru_cache(maxsize=64)
def on_offer(xml: str) -> Offer | None:
    """What an annotator can choose under a config, or None if it cannot be read."""
    try:
        config = parse_config(xml)
    except ConfigError:
        return None
    labels = {tag.listed_name: {each.written: each.value for each in tag.labels} for tag in config}
    return labels | {"": kinds} if (kinds := kinds_on_offer(config)) else labels


@lru_cache(maxsize=64)
def _read(xml: str, has_vocabulary: bool) -> tuple[Config, tuple[str, ...]]:
    tags = list(_Tag(_parse_xml(xml), ()).walk())
    objects = {tag.get("name"): tag for tag in reversed(tags) if tag.get("name") and not tag.targets}
    marking = [tag for tag in tags if tag.kind in LABEL_KINDS or (tag.kind == TAXONOMY and tag.is_on("labeling"))]
    if sum(_count(tag, "label") * len(tag.targets) for tag in marking) > limits.LABELS:
        raise ConfigError(f"the labeling config has more than {limits.LABELS:,} labels")
    describing = [tag for tag in tags if tag.kind in ATTRIBUTE_KINDS and (tag.is_on("perRegion") or _chooses(tag))]
    describing += _describing_labels(marking)
    marking = [tag for tag in marking if tag.kind == TAXONOMY or tag not in describing]
    boxes = [tag for tag in tags if tag.kind == TEXT_AREA and tag.is_on("perRegion")]
    relations, marks = [tag for tag in tags if tag.kind == "relations"][:1], set(marking)
    labelled = {name for tag in marking for name in tag.targets}
    beside = (tag for tag in tags if tag.kind in (*TEXT_OBJECTS, "header") and tag.get("name") not in labelled)
    question = next((tag for tag in beside if "$" in tag.get("value")), None)
    controls_of, attributes_of, unserved = defaultdict(list), defaultdict(list), []
    served = dict.fromkeys([*marking, *describing, *relations])
    for control, name in ((tag, name) for tag in served if tag not in relations for name in tag.targets):
        if fault := _fault(control, objects.get(name), question):
            unserved.append(f"{control} is not served, as {fault}")
        elif control in marks:
            controls_of[name].append(control)
        else:
            attributes_of[name].append(_attribute(control))
    for name, own in attributes_of.items():
        if not all(each.is_per_region for each in own):
            controls_of.setdefault(name, [])
    lone = {name: box for name, box in _concept_boxes(boxes).items() if controls_of.get(name)}
    concepts = {name: box for name, box in lone.items() if has_vocabulary or box.get("name") == CONCEPT}
    config = tuple(
        replace(
            _object_tag(tag, controls_of.pop(tag.get("name"))),
            attributes=tuple(attributes_of[tag.get("name")]),
            relations=_relations(relations[0]) if relations else RelationControl(),
            concepts=_concept(concepts.get(tag.get("name"))),
        )
        for tag in tags
        if tag.kind in TEXT_OBJECTS and tag.get("name") in controls_of
    )
    served |= dict.fromkeys(lone.values())
    cure = f"or if it is named {CONCEPT!r}"
    unsure = (box for box in lone.values() if box not in concepts.values())
    unserved += [f"{box} gets concepts only if the project has a vocabulary, {cure}" for box in unsure]
    others = (tag for tag in tags if (tag.targets or tag.kind == "relations") and tag not in served)
    unserved += [f"{tag} is not served, as it marks no spans of text" for tag in others if tag.kind != "filter"]
    return config, tuple(dict.fromkeys(unserved))


def _describing_labels(marking: list[_Tag]) -> list[_Tag]:
    """A `perRegion` Labels tag beside another is an attribute: the only kind that the editor lists with a region."""
    marked = {name for tag in marking if not tag.is_on("perRegion") for name in tag.targets}
    return [tag for tag in marking if tag.kind in LABEL_KINDS and tag.is_on("perRegion") and marked >= {*tag.targets}]


def _chooses(tag: _Tag) -> bool:
    """Whether a `<Choices>` or `<Taxonomy>` that is not per region is about one whole object."""
    return len(tag.targets) == 1 and not (tag.is_on("labeling") or tag.is_on("perItem"))


def _concept_boxes(boxes: list[_Tag]) -> dict[str, _Tag]:
    """By object tag, of the per-region `<TextArea>`s: the one named `CONCEPT`, or else each that is alone there."""
    boxes = [box for box in boxes if box.get("name") == CONCEPT] or boxes
    counts = Counter(name for box in boxes for name in box.targets)
    return {name: box for box in boxes for name in box.targets if counts[name] == 1}


def _parse_xml(xml: str) -> Element:
    if len(xml) > limits.CONFIG_CHARACTERS:
        raise ConfigError(f"the labeling config has more than {limits.CONFIG_CHARACTERS:,} characters")
    try:
        root = ElementTree.fromstring(xml.lstrip("\ufeff \t\r\n"), forbid_dtd=True)
    except (ParseError, UnicodeError) as error:
        raise ConfigError(f"the labeling config is not valid XML: {error}") from None
    except DefusedXmlException:
        raise ConfigError("the labeling config must not declare a DTD or entities") from None
    level = [root]
    for _ in range(limits.XML_DEPTH):
        level = [child for element in level for child in element]
    if level:
        raise ConfigError(f"the labeling config is nested more than {limits.XML_DEPTH} deep")
    return root


def _fault(control: _Tag, shown: _Tag | None, question: _Tag | None) -> str | None:
    """Why a control tag that marks spans gets no suggestions on an object tag, if it does not.

    `question` is a tag that shows more of each task, and that nothing labels.
    """
    if shown is None or shown.kind not in TEXT_OBJECTS:
        return f"it labels {shown or 'nothing'}, and not a Text, HyperText or Paragraphs tag"
    if not _field(shown):
        return f"the value of {shown} must be one data field, such as $text"
    if shown.get("resolver"):
        return f"{shown} has a resolver: put the text itself in the task"
    if control.repeaters != shown.repeaters:
        return f"it is not in the same Repeater as {shown}"
    if control.get("apiUrl"):
        return "its labels come from apiUrl: list them in the config, or in each task's data"
    if _count(control, "choice") * len(control.targets) > limits.LABELS:
        return f"it has more than {limits.LABELS:,} labels"
    if not (_field(control) or any(_control(control).labels(_items(control)))):
        return "it has no labels"
    if question and _marks_answers(control):
        return f"it marks the answer to a question, and the model does not read the question in {question}"
    return None


def _marks_answers(control: _Tag) -> bool:
    """Whether it is like that of Label Studio's template for question answering, by its labels or by its name."""
    labels = [item["value"].lower() for item in _items(control)]
    if control.kind not in LABEL_KINDS or not labels:
        return False
    return all("answer" in each for each in labels) or (control.get("name").lower() == "answer" and len(labels) == 1)


def _object_tag(tag: _Tag, controls: list[_Tag]) -> ObjectTag:
    found = {(label.tag, label.value): label for each in controls for label in _control(each).labels(_items(each))}
    uses = Counter(value for _, value in found)

    def named(label: Label) -> Label:
        return label if uses[label.value] == 1 else replace(label, name=f"{label.tag}/{label.value}")

    return ObjectTag(
        listed_name=tag.get("name"),
        listed_field=_field(tag) or "",
        labels=tuple(map(named, found.values())),
        is_url=tag.get("valueType").lower() == "url",
        may_be_url=not tag.get("valueType"),
        kind=TEXT_OBJECTS[tag.kind],
        controls=tuple(map(_control, controls)),
        encoding=tag.get("encoding").lower(),
        inline=tag.is_on("inline"),
        text_key=tag.get("textKey") or "text",
        sorts_turns=tag.is_on("contextScroll"),
        repeaters=tag.repeaters,
    )


def _control(tag: _Tag) -> LabelControl:
    most = usages(tag.get("maxUsages"))
    multiple = most != 1 if tag.kind == TAXONOMY else tag.get("choice").lower() == "multiple"
    return LabelControl(tag.get("name"), tag.kind, multiple, _field(tag), tag.is_on("leafsOnly"), most)


def _attribute(tag: _Tag) -> AttributeControl:
    control = replace(_control(tag), kind=TAXONOMY) if tag.is_on("allowNested") else _control(tag)
    values = tuple(control.labels(_items(tag)))
    return AttributeControl(control, tag.kind, values, _when_labels(tag), tag.is_on("perRegion"), tag.is_on("required"))


def _concept(tag: _Tag | None) -> ConceptControl | None:
    return tag and ConceptControl(tag.get("name"), _when_labels(tag))


def _when_labels(tag: _Tag) -> frozenset[str]:
    when = tag.get("whenLabelValue")  # for the editor both one label and a list, in which spaces count
    return frozenset(filter(None, [when, *when.split(",")]))


def _relations(tag: _Tag) -> RelationControl:
    labels = (each.get("value") for each in tag.walk() if each.kind == "relation")
    return RelationControl(tuple(filter(None, labels)), tag.get("choice").lower() != "single")


def _items(parent: _Tag) -> list[dict[str, Any]]:
    """The `<Label>` or `<Choice>` tags below a tag, in the form in which a task's data lists them."""
    items: list[dict[str, Any]] = []
    for tag in parent.children:
        if tag.kind in ("label", "choice"):
            own = {key: tag.get(key) for key in ("value", "alias", "hint", "maxusages")}
            items.append(own | {"children": _items(tag)})
        else:
            items += _items(tag)
    return items


def _field(tag: _Tag) -> str | None:
    """The data field that a tag's value names, if it is just that."""
    value = tag.get("value").strip()
    return value[1:] if value.startswith("$") and "$" not in value[1:] else None


def _count(parent: _Tag, kind: str) -> int:
    return sum(element.tag.lower() == kind for element in parent.element.iter())
