"""Tasks for Label Studio to import, and a labeling config that fits them.

For spans alone, any config fits that has `<Labels name="label">` on `<Text name="text" value="$text">`.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from xml.sax.saxutils import quoteattr

from ...backend.labelstudio.concepts import CONCEPT
from ...backend.labelstudio.details import detail_results
from ...backend.labelstudio.labels import AttributeControl, ConceptControl, Label, LabelControl, RelationControl
from ...backend.labelstudio.object_tag import ObjectTag
from ...backend.labelstudio.other_results import attached
from ...model.text import Attribute, Choice, Detail, Link, Relation, Span
from ..details import choices_of, without_relations
from ..entries import LABELLED_BY, MODEL, PEOPLE, Entry, Record, Report
from ..jsonl import encode_list
from ..writers.corpus import Corpus
from .other_results import OTHER_RESULTS, other_results_of

_OTHER_TAGS = {"textarea": "TextArea", "rating": "Rating", "number": "Number", "datetime": "DateTime"}
_CONCEPT_TAG = f'<TextArea name="{CONCEPT}" toName="text" perRegion="true" displayMode="region-list" editable="true"/>'


def write(corpus: Corpus, report: Report) -> list[Iterator[bytes]]:
    tag, scored = _object_tag(corpus.entries), _scored_files(corpus.entries)
    if (labels := list(tag.by_name)) or tag.attributes:
        more = [*[_CONCEPT_TAG] * bool(tag.concepts), *_other_tags(corpus.entries)]
        config = config_of(labels, tag.relations, tag.attributes, more)
        report.advice.append(f"The tasks fit this labeling config: {config}")
    return [encode_list(_task(entry, tag, scored) for entry in part) for part in corpus.parts()]


def to_tasks(entries: Sequence[Entry]) -> Iterator[Record]:
    tag, scored = _object_tag(entries), _scored_files(entries)
    return (_task(entry, tag, scored) for entry in entries)


def _scored_files(entries: Iterable[Entry]) -> set[Path]:
    """A file whose spans have scores is a model's output, unless its rows say who labelled them."""
    unmarked = (entry for entry in entries if entry.record.get(LABELLED_BY) not in (PEOPLE, MODEL))
    return {entry.place.path for entry in unmarked if any("score" in span for span in _spans(entry))}


def _task(entry: Entry, tag: ObjectTag, scored: set[Path]) -> Record:
    """A model's spans are a prediction, which nothing is trained on."""
    held = ["spans"] if entry.unlabelled else ["spans", OTHER_RESULTS, *["choices"] * bool(choices_of(entry.record))]
    task: Record = {"data": {key: each for key, each in without_relations(entry.record).items() if key not in held}}
    spans = [Span(each["start"], each["end"], each["label"], each.get("score") or 0) for each in _spans(entry)]
    results = (shown := tag.open(entry.record["text"])).to_results(spans)
    regions = {each["id"]: each for each in results}
    results += detail_results(shown, results, _details(entry, tag))
    for span, written in zip(spans, _spans(entry), strict=True):
        results += [attached(each, "text", regions[shown.region_id(span)]) for each in other_results_of(written)]
    results += [attached(each, "text") for each in other_results_of(entry.record)]
    if entry.by_model or (entry.place.path in scored and entry.record.get(LABELLED_BY) != PEOPLE):
        task["predictions"] = [{"result": results}]
    elif not entry.unlabelled:
        task["annotations"] = [{"result": [*map(_without_score, results)]}]
    return task


def _without_score(result: Record) -> Record:
    return {key: each for key, each in result.items() if key != "score"}


def _other_tags(entries: Iterable[Entry]) -> list[str]:
    """For those `other_results` whose tags need no more than a name. The editor drops a result that has no tag."""
    tags = {}
    for entry in entries:
        for owner in (entry.record, *_spans(entry)):
            for each in other_results_of(owner):
                if "to_name" not in each and (tag := _OTHER_TAGS.get(str(each.get("type")))):
                    settings = 'toName="text"' + ' perRegion="true"' * (owner is not entry.record)
                    name = str(each.get("from_name"))
                    tags[name] = f"<{tag} name={quoteattr(name)} {settings}/>"
    return [*tags.values()]


def config_of(
    labels: Sequence[str],
    relations: RelationControl | None = None,
    attributes: Sequence[AttributeControl] = (),
    other_tags: Iterable[str] = (),
) -> str:
    def listed(tag: str, values: Iterable[str]) -> str:
        return "".join(f"<{tag} value={quoteattr(value)}/>" for value in values)

    tags = f'<Labels name="label" toName="text">{listed("Label", labels)}</Labels>' if labels else ""
    tags += '<Text name="text" value="$text"/>'
    if relations and relations.labels:
        tags += f"<Relations>{listed('Relation', relations.labels)}</Relations>"
    for each in attributes:
        settings = (
            'toName="text"' + ' perRegion="true"' * each.is_per_region + ' choice="multiple"' * each.control.multiple
        )
        tags += f"<Choices name={quoteattr(each.control.name)} {settings}>{listed('Choice', each.by_value)}</Choices>"
    return f"<View>{tags}{''.join(other_tags)}</View>"


def _object_tag(entries: Iterable[Entry]) -> ObjectTag:
    """One that offers all that the entries have."""
    relations, has_concepts = set[str](), False
    values, several = defaultdict[tuple[bool, str], set[str]](set), set[tuple[bool, str]]()  # by `_key`
    for document in (entry.document for entry in entries if not entry.unlabelled):
        relations.update(each.label for each in document.relations)
        has_concepts |= bool(document.links)
        chosen: list[Attribute | Choice] = [*document.attributes, *document.choices]
        several.update(
            key for (_, key), count in Counter((each.spans, _key(each)) for each in chosen).items() if count > 1
        )
        for each in chosen:
            values[_key(each)].add(each.value)
    labels = tuple(Label(name, "label", name, None, False) for name in _labels(entries))
    taken, controls = {"text", *["label"] * bool(labels), *[CONCEPT] * has_concepts}, []
    for is_of_the_text, name in sorted(values):
        key, own = (is_of_the_text, name), _tag_name(name, is_of_the_text, taken)
        control = LabelControl(own, "choices", key in several, None, False)
        listed = tuple(control.labels([{"value": value} for value in sorted(values[key])]))
        controls.append(AttributeControl(control, "choices", listed, frozenset(), not is_of_the_text))
        taken.add(own)
    return ObjectTag(
        "text",
        "text",
        labels,
        attributes=tuple(controls),
        relations=RelationControl(tuple(sorted(filter(None, relations)))),
        concepts=ConceptControl(CONCEPT) if has_concepts else None,
    )


def _key(detail: Attribute | Choice) -> tuple[bool, str]:
    return isinstance(detail, Choice), detail.name


def _tag_name(name: str, is_of_the_text: bool, taken: Container[str]) -> str:
    """The name of an attribute or a choice is that of its tag, so it must differ from the other tags'."""
    return f"{name}_{'choice' if is_of_the_text else 'attribute'}" if name in taken else name


def _details(entry: Entry, tag: ObjectTag) -> Iterator[Detail]:
    """Under the names of the `tag`'s controls."""
    names = {(not each.is_per_region, each.control.name) for each in tag.attributes}
    for each in () if entry.unlabelled else entry.document.details:
        if isinstance(each, Relation | Link) or _key(each) in names:
            yield each
        else:
            yield replace(each, name=_tag_name(each.name, isinstance(each, Choice), [each.name]))


def _spans(entry: Entry) -> list[Record]:
    return entry.record.get("spans", [])


def _labels(entries: Iterable[Entry]) -> list[str]:
    return sorted({span["label"] for entry in entries for span in _spans(entry)})
