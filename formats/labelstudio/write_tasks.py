"""Tasks for Label Studio to import, and a labeling config that fits them."""

from collections.abc import Iterator, Sequence
from xml.sax.saxutils import quoteattr

from ...backend.labelstudio.labels import Label
from ...backend.labelstudio.object_tag import ObjectTag
from ...model.text import Span
from ..entries import Entry, Record, Report
from ..jsonl import encode_lines
from ..writers.corpus import Corpus


def write(corpus: Corpus, report: Report) -> list[bytes]:
    if labels := _labels(corpus.entries):
        report.advice.append(f"The tasks fit this labeling config: {config_of(labels)}")
    parts = corpus.divided(list(to_tasks(corpus.entries)))
    return [b"[\n" + encode_lines(tasks, ",\n").removesuffix(b",\n") + b"\n]\n" for tasks in parts]


def to_tasks(entries: Sequence[Entry]) -> Iterator[Record]:
    """A file whose spans have scores is a model's output. It gives predictions, which nothing is trained on."""
    tag = ObjectTag("text", "text", tuple(Label(name, "label", name, None, False) for name in _labels(entries)))
    predicted = {entry.place.path for entry in entries if any("score" in span for span in _spans(entry))}
    for entry in entries:
        task: Record = {"data": {key: value for key, value in entry.record.items() if key != "spans"}}
        spans = [Span(each["start"], each["end"], each["label"], each.get("score") or 0) for each in _spans(entry)]
        results = tag.open(entry.record["text"]).to_results(spans)
        if entry.place.path in predicted:
            task["predictions"] = [{"result": results}]
        elif not entry.unlabelled:
            task["annotations"] = [{"result": [{k: v for k, v in each.items() if k != "score"} for each in results]}]
        yield task


def config_of(labels: Sequence[str]) -> str:
    tags = "".join(f"<Label value={quoteattr(name)}/>" for name in labels)
    return f'<View><Labels name="label" toName="text">{tags}</Labels><Text name="text" value="$text"/></View>'


def _spans(entry: Entry) -> list[Record]:
    return entry.record.get("spans", [])


def _labels(entries: Sequence[Entry]) -> list[str]:
    return sorted({span["label"] for entry in entries for span in _spans(entry)})
