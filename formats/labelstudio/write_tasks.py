"""Tasks for Label Studio to import, and a labeling config that fits them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from xml.sax.saxutils import quoteattr

from ...backend.labelstudio.details import detail_results
from ...backend.labelstudio.labels import AttributeControl, Label, LabelControl, RelationControl
from ...backend.labelstudio.object_tag import ObjectTag
from ...model.text import Attribute, Detail, Span
from ..details import without_relations
from ..entries import LABELLED_BY, MODEL, PEOPLE, Entry, Record, Report
from ..jsonl import encode_lines
from ..writers.corpus import Corpus

_OUR_TAGS = "label", "text"


def write(corpus: Corpus, report: Report) -> list[Iterator[bytes]]:
    tag, scored = _object_tag(corpus.entries), _scored_files(corpus.entries)
    if labels := list(tag.by_name):
        report.advice.append(f"The tasks fit this labeling config: {config_of(labels, tag.relations, tag.attributes)}")
    return [_as_a_list(_task(entry, tag, scored) for entry in part) for part in corpus.parts()]


def to_tasks(entries: Sequence[Entry]) -> Iterator[Record]:
    tag, scored = _object_tag(entries), _scored_files(entries)
    return (_task(entry, tag, scored) for entry in entries)


def _as_a_list(tasks: Iterable[Record]) -> Iterator[bytes]:
    yield b"[\n"
    for index, task in enumerate(tasks):
        yield (b",\n" if index else b"") + encode_lines([task], "")
    yield b"\n]\n"


def _scored_files(entries: Iterable[Entry]) -> set[Path]:
    """A file whose spans have scores is a model's output, unless its rows say who labelled them."""
    unmarked = (entry for entry in entries if entry.record.get(LABELLED_BY) not in (PEOPLE, MODEL))
    return {entry.place.path for entry in unmarked if any("score" in span for span in _spans(entry))}


def _task(entry: Entry, tag: ObjectTag, scored: set[Path]) -> Record:
    """A model's spans are a prediction, which nothing is trained on."""
    task: Record = {"data": {key: each for key, each in without_relations(entry.record).items() if key != "spans"}}
    spans = [Span(each["start"], each["end"], each["label"], each.get("score") or 0) for each in _spans(entry)]
    results = (shown := tag.open(entry.record["text"])).to_results(spans)
    results += detail_results(shown, results, _details(entry))
    if entry.by_model or (entry.place.path in scored and entry.record.get(LABELLED_BY) != PEOPLE):
        task["predictions"] = [{"result": results}]
    elif not entry.unlabelled:
        task["annotations"] = [{"result": [{k: v for k, v in each.items() if k != "score"} for each in results]}]
    return task


def config_of(
    labels: Sequence[str], relations: RelationControl | None = None, attributes: Sequence[AttributeControl] = ()
) -> str:
    def listed(tag: str, values: Iterable[str]) -> str:
        return "".join(f"<{tag} value={quoteattr(value)}/>" for value in values)

    tags = f'<Labels name="label" toName="text">{listed("Label", labels)}</Labels><Text name="text" value="$text"/>'
    if relations and relations.labels:
        tags += f"<Relations>{listed('Relation', relations.labels)}</Relations>"
    for each in attributes:
        settings = 'toName="text" perRegion="true"' + ' choice="multiple"' * each.control.multiple
        tags += f"<Choices name={quoteattr(each.control.name)} {settings}>{listed('Choice', each.by_value)}</Choices>"
    return f"<View>{tags}</View>"


def _object_tag(entries: Iterable[Entry]) -> ObjectTag:
    """One that offers all that the entries have."""
    relations, values, several = set[str](), defaultdict[str, set[str]](set), set[str]()
    for details in map(_details, entries):
        attributes = [each for each in details if isinstance(each, Attribute)]
        relations.update(each.label for each in details if not isinstance(each, Attribute))
        several.update(name for (_, name), count in Counter((a.span, a.name) for a in attributes).items() if count > 1)
        for each in attributes:
            values[each.name].add(each.value)
    controls = (LabelControl(name, "choices", name in several, None, False) for name in sorted(values))
    choices = ((each, each.labels([{"value": value} for value in sorted(values[each.name])])) for each in controls)
    return ObjectTag(
        "text",
        "text",
        tuple(Label(name, "label", name, None, False) for name in _labels(entries)),
        attributes=tuple(AttributeControl(each, "choices", tuple(own), frozenset()) for each, own in choices),
        relations=RelationControl(tuple(sorted(filter(None, relations)))),
    )


def _details(entry: Entry) -> list[Detail]:
    """An attribute's name is that of its tag, so it must differ from the other tags'."""
    details = () if entry.unlabelled else (*entry.document.relations, *entry.document.attributes)
    return [
        replace(each, name=f"{each.name}_attribute") if isinstance(each, Attribute) and each.name in _OUR_TAGS else each
        for each in details
    ]


def _spans(entry: Entry) -> list[Record]:
    return entry.record.get("spans", [])


def _labels(entries: Iterable[Entry]) -> list[str]:
    return sorted({span["label"] for entry in entries for span in _spans(entry)})
