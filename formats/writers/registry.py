"""The formats that are written. To add one, write its module in this folder and give it an entry here."""

from collections.abc import Callable, Collection, Sequence
from typing import Literal, NamedTuple

from ..entries import Report
from ..labelstudio import write_tasks
from . import bioc, brat, conll, dygie, gliner, hugging_face, jsonl, pubtator, spacy_docs
from .corpus import Content, Corpus


class Writer(NamedTuple):
    write: Callable[[Corpus, Report], Sequence[Content]]  # gives each part's content
    suffix: str  # of the parts of a split; none for a folder
    unlabelled: Literal["always", "if all are", "never"] = "never"  # when texts that nobody labelled are written
    span_keys: Collection[str] | None = ()  # that it holds besides offsets and label; None for any
    exact: bool = False  # whether it holds any text and any range of it, and so needs no `fitting.fitted`
    printable: bool = True  # whether it can go to standard output
    marks_model: bool = False  # whether it holds `labelled_by`. If not, a model's texts get files of their own


WRITERS = {
    "jsonl": Writer(jsonl.write, ".jsonl", "if all are", span_keys=None, exact=True, marks_model=True),
    "label-studio": Writer(
        write_tasks.write,
        ".json",
        "always",
        span_keys={"score", "attributes", "concept", "other_results"},
        exact=True,
        marks_model=True,
    ),
    "conll": Writer(conll.write, ".conll"),
    "spacy": Writer(spacy_docs.write, ".spacy", span_keys={"concept"}, printable=False),
    "hugging-face": Writer(hugging_face.write, ".jsonl", marks_model=True),
    "brat": Writer(brat.write, "", "if all are", span_keys={"attributes", "concept"}, printable=False),
    "dygie": Writer(dygie.write, ".jsonl"),
    "gliner": Writer(gliner.write, ".json"),
    "pubtator": Writer(pubtator.write, ".pubtator", "if all are", span_keys={"concept"}),
    "bioc": Writer(bioc.write, ".xml", "if all are", span_keys={"concept"}),
}
